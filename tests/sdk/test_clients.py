"""What is particular to httpx and requests. The table of cases has the rest."""

import asyncio
import gc
import io
import os
import signal
import socket
import threading
import unittest
import warnings
from unittest import mock

import httpx
import httpx2
import quotapace
import requests
from servers import Scripted

STALLED = {"status": 200, "body": "so far", "stall": 60}
CUT_OFF = {"status": 200, "body": "so far", "headers": {"Content-Length": 99}}
THROTTLE = {"status": 429, "body": "later", "headers": {"Retry-After": "0.05"}}


class Clients(unittest.TestCase):
    def setUp(self):
        self.limiter = quotapace.Limiter("api", limits="1 in flight, 1000 units/min")

    def serve(self, *replies):
        self.server = self.enterContext(Scripted(replies))
        return self.server.url

    def client(self, library=httpx2, below=None, **choices):
        transport = quotapace.Transport(self.limiter, below, **choices)
        return self.enterContext(library.Client(transport=transport))

    def session(self, **choices):
        session = self.enterContext(requests.Session())
        session.mount("http://", quotapace.RequestsAdapter(self.limiter, **choices))
        return session

    def assert_in_flight(self, count):
        self.assertEqual(self.limiter.status().in_flight, count)

    def test_a_streamed_response_holds_its_place_until_it_is_closed_or_collected(self):
        def with_httpx(library):
            client = self.client(library)
            return lambda url: client.send(client.build_request("GET", url), stream=True)

        session = self.session()
        for get in with_httpx(httpx), with_httpx(httpx2), lambda url: session.get(url, stream=True):
            url = self.serve(STALLED, STALLED)
            response = get(url)
            self.assert_in_flight(1)
            response.close()
            self.assert_in_flight(0)
            get(url)
            gc.collect()
            self.assert_in_flight(0)

    def test_a_forked_child_has_none_of_its_parents_calls_though_nobody_kept_the_limiter(self):
        below = httpx2.MockTransport(lambda _: httpx2.Response(200, content=iter([b"so far"])))
        transport = quotapace.Transport(quotapace.Limiter("api", limits="1 in flight"), below)
        client = httpx2.Client(transport=transport, base_url="http://api.invalid")
        with client.stream("GET", "/"):
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                child = os.fork()
            if child == 0:
                try:
                    signal.alarm(10)
                    os._exit(client.get("/").status_code)
                finally:
                    os._exit(99)
            self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), 200)

    def test_a_body_that_fails_gives_its_error_and_its_place(self):
        for status in (200, 400):
            url = self.serve(*[{**CUT_OFF, "status": status}] * 2)
            self.assertRaises(httpx2.RemoteProtocolError, self.client().get, url)
            self.assertRaises(requests.exceptions.ChunkedEncodingError, self.session().get, url)
            self.assert_in_flight(0)
        client = self.client(httpx)
        kept = client.send(client.build_request("GET", self.serve(CUT_OFF)), stream=True)
        self.assertRaises(httpx.RemoteProtocolError, kept.read)
        self.assert_in_flight(0)

    def test_a_refusal_whose_body_stalls_is_still_sent_again(self):
        for client in self.client(), self.session():
            url = self.serve({**THROTTLE, "stall": 60})
            self.assertEqual(client.get(url, timeout=4).text, "fine")

    def test_raw_bodies_and_cookies_reach_a_user_of_requests(self):
        session = self.session()
        for status in (200, 400):
            reply = {"status": status, "body": "raw", "headers": {"Set-Cookie": f"a={status}"}}
            response = session.get(self.serve(reply), stream=True)
            self.assertEqual((response.raw.read(), session.cookies["a"]), (b"raw", str(status)))
            self.assert_in_flight(0)

    def uploaders(self):
        """For each client, a function that puts an iterator's pieces at a URL."""

        async def on_asyncio(url, pieces):
            async def stream():
                for piece in pieces:
                    yield piece

            async with httpx2.AsyncClient(transport=quotapace.AsyncTransport(self.limiter)) as it:
                return await it.put(url, content=stream())

        return (
            lambda url, pieces: self.client(httpx).put(url, content=pieces),
            lambda url, pieces: self.client().put(url, content=pieces),
            lambda url, pieces: asyncio.run(on_asyncio(url, pieces)),
            lambda url, pieces: self.session().put(url, data=pieces),
        )

    def test_an_iterator_is_sent_again_though_it_fills_one_buffer(self):
        def pieces():
            buffer = bytearray(b"one ")
            yield buffer
            buffer[:] = b"two"
            yield buffer

        for put in self.uploaders():
            self.assertEqual(put(self.serve(THROTTLE), pieces()).text, "fine")
            self.assertEqual([request.body for request in self.server.seen], ["one two"] * 2)

    def test_an_iterator_past_the_memory_for_uploads_is_sent_once_and_frees_that(self):
        self.enterContext(mock.patch("quotapace._upload.UPLOAD_MEMORY", 5))
        for put in self.uploaders():
            self.assertEqual(put(self.serve(THROTTLE), iter([b"too ", b"long"])).text, "later")
            self.assertEqual([request.body for request in self.server.seen], ["too long"])
            status = self.limiter.status()
            self.assertEqual((status.queued, status.in_flight), (0, 0))
            self.assertEqual(put(self.serve(THROTTLE), iter([b"short"])).text, "fine")

    def test_an_iterator_that_fails_like_a_connection_is_not_sent_again_as_if_whole(self):
        def pieces(error):
            yield b"half"
            raise error("its own source broke")

        errors = httpx.ReadError, httpx2.ReadError, httpx2.ReadError, requests.ConnectionError
        self.enterContext(mock.patch.object(Scripted, "handle_error"))
        for put, error in zip(self.uploaders(), errors, strict=True):
            self.assertRaisesRegex(error, "its own source", put, self.serve(), pieces(error))
            self.assertEqual(self.server.seen, [])
            self.assert_in_flight(0)

    def test_a_buffer_that_httpx_takes_for_numbers_is_not_sent_as_zeros(self):
        self.enterContext(mock.patch.object(Scripted, "handle_error"))
        self.assertRaises(TypeError, self.client().put, self.serve(), content=bytearray(b"hi"))
        self.assertEqual(self.server.seen, [])

    def test_a_retry_below_the_limiter_never_sends_the_end_of_a_stream_alone(self):
        class Twice(httpx.HTTPTransport):
            def handle_request(self, request):
                super().handle_request(request).close()
                return super().handle_request(request)

        self.enterContext(mock.patch("quotapace._upload.UPLOAD_MEMORY", 5))
        self.enterContext(mock.patch.object(Scripted, "handle_error"))
        with httpx.Client(transport=quotapace.Transport(self.limiter, Twice())) as client:
            pieces = iter([b"too ", b"long"])
            self.assertRaisesRegex(RuntimeError, "whole", client.put, self.serve(), content=pieces)
        self.assertEqual([request.body for request in self.server.seen], ["too long"])

    def test_a_hook_of_requests_can_send_a_body_again(self):
        class Again:
            def __iter__(self):
                return iter([b"twi", b"ce"])

        def resend(response, **named):
            return response.connection.send(response.request.copy(), **named)

        self.session().put(self.serve(), data=Again(), hooks={"response": resend})
        self.assertEqual([request.body for request in self.server.seen], ["twice"] * 2)

    def test_a_file_a_pipe_or_a_buffer_is_sent_again(self):
        def pipe():
            pipe = io.BytesIO(b"twice")
            pipe.seekable = lambda: False
            return pipe

        form = {"data": {"a": "b"}, "files": {"c": io.BytesIO(b"twice"), "d": b"e"}}
        begun = io.BytesIO(b"not twice")
        begun.seek(4)
        uploads = (
            (self.client(httpx), form),
            (self.client(), form),
            (self.client(), {"files": {"c": pipe()}}),
            (self.client(), {"content": io.BytesIO(b"twice")}),
            (self.session(), {"data": begun}),
            (self.session(), {"data": pipe()}),
            (self.session(), {"data": bytearray(b"twice")}),
            (self.session(), {"data": iter(["twi", "ce"])}),
        )
        for client, upload in uploads:
            self.assertEqual(client.post(self.serve(THROTTLE), **upload).text, "fine")
            first, second = (request.body for request in self.server.seen)
            self.assertEqual((second, second.count("twice")), (first, 1))

    def test_a_timeout_is_not_followed_by_another_attempt(self):
        url = self.serve(*[{"status": 200, "delay": 60}] * 2)
        self.assertRaises(httpx2.ReadTimeout, self.client().get, url, timeout=0.1)
        self.assertRaises(requests.ReadTimeout, self.session().get, url, timeout=0.1)
        self.assert_in_flight(0)

    def test_a_post_that_got_no_connection_is_tried_again(self):
        for client in self.client(), self.session():
            url, connect = self.serve(), socket.socket.connect
            refusals = [ConnectionRefusedError()]

            def refuse_once(*arguments, refusals=refusals, connect=connect):
                if refusals:
                    raise refusals.pop()
                connect(*arguments)

            with mock.patch("socket.socket.connect", refuse_once):
                self.assertEqual((client.post(url).text, refusals), ("fine", []))

    def test_a_call_waits_for_a_connection_for_longer_than_the_pools_timeout(self):
        self.limiter, url = quotapace.Limiter("api"), self.serve(STALLED)
        self.enterContext(mock.patch.dict("quotapace._httpx_library._POOL", max_connections=1))
        client = self.client()
        with client.stream("GET", url) as first:
            threading.Timer(2, first.close).start()
            self.assertEqual(client.post(url, timeout=httpx2.Timeout(30, pool=0.01)).text, "fine")

    def test_the_choices_name_a_provider_a_cost_and_the_attempts(self):
        for make in self.client, self.session:
            self.setUp()
            client = make(
                provider="github", max_attempts=1, cost=lambda request: len(request.method)
            )
            client.get(self.serve({"status": 403, "body": '{"message":"secondary rate limit"}'}))
            status = self.limiter.status()
            self.assertEqual((status.limits[1].used, status.paused_for > 30), (3, True))
            self.assertRaisesRegex(ValueError, "one of standard", make, provider="gitlab")
            self.assertRaisesRegex(ValueError, "attempts is 0", make, max_attempts=0)
            with self.assertRaisesRegex(ValueError, 'quotapace-cost is "many"'):
                client.get(self.server.url, headers={"Quotapace-Cost": "many"})

    def test_a_mock_below_is_paced_too(self):
        replies = iter([httpx2.Response(429, json={"retry_after": 0.05}), httpx2.Response(200)])
        client = self.client(below=httpx2.MockTransport(lambda _: next(replies)))
        response = client.get("http://127.0.0.1/")
        self.assertEqual(response.status_code, 200)
        self.assert_in_flight(0)

    def test_the_environments_proxy_is_still_used(self):
        target, proxy = self.serve(), self.serve()
        with mock.patch.dict(os.environ, http_proxy=proxy, no_proxy=""):
            self.client().get(f"{target}/by-proxy")
        with mock.patch.dict(os.environ, http_proxy=proxy, no_proxy="127.0.0.1"):
            self.client().get(f"{target}/direct")
        self.assertEqual([request.path for request in self.server.seen], [f"{target}/by-proxy"])

    def test_a_task_may_be_cancelled_at_any_stage(self):
        async def main():
            transport = quotapace.AsyncTransport(self.limiter)
            async with httpx2.AsyncClient(transport=transport) as client:
                long_pause = {"status": 429, "headers": {"Retry-After": "600"}}
                stages = (
                    {"status": 200, "delay": 60},
                    STALLED,
                    {**THROTTLE, "stall": 60},
                    long_pause,
                )
                for reply in stages:
                    tasks = [asyncio.create_task(client.get(self.serve(reply)))]
                    await asyncio.to_thread(self.server.was_called.wait, 30)
                    tasks.append(asyncio.create_task(client.get(self.server.url)))
                    await asyncio.sleep(0.1)
                    [task.cancel() for task in tasks]
                    await asyncio.wait(tasks)
                    status = self.limiter.status()
                    self.assertEqual((status.queued, status.in_flight), (0, 0))
                    self.assertEqual(len(self.server.seen), 1)

        asyncio.run(main())
