"""What users write must pass their type checker, with the installed package's types."""

import httpx
import httpx2
import quotapace
import requests

limiter = quotapace.Limiter("api", limits="500 requests/min", max_wait=30)
with quotapace.Transport(limiter) as transport:
    httpx.Client(transport=transport)
    httpx2.Client(transport=transport)
httpx.AsyncClient(transport=quotapace.AsyncTransport(limiter, httpx.AsyncHTTPTransport()))
httpx2.AsyncClient(transport=quotapace.AsyncTransport(limiter, provider="github"))
requests.Session().mount("https://", quotapace.RequestsAdapter(limiter, pool_maxsize=50))

with limiter.acquire(5, priority="interactive") as permit:
    permit.report_response(429, httpx.Headers())
    permit.report("slow")  # type: ignore[arg-type]
waiting: int = limiter.status().queued
