"""What the Python tests call: `quotapace api`, `quotapace proxy`, and a server with a script."""

import contextlib
import gzip
import os
import subprocess
import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@contextlib.contextmanager
def program(*arguments):
    """Runs the CLI on a free port, and gives its address."""
    command = [os.environ["QUOTAPACE"], *arguments, "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.kill()


def model_api(*flags):
    return program("api", "--story=free", "--headers=openai", *flags)


class Scripted(ThreadingHTTPServer):
    """Gives `replies` in turn, in the form of cases.toml, and then a plain 200."""

    def __init__(self, replies=()):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies = iter(replies)
        self.seen = []
        self.was_called = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.1], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        reply = next(self.server.replies, {"status": 200, "body": "fine"})
        text = reply.get("body", "") * reply.get("repeat", 1)
        request = {"path": self.path, "headers": self.headers, "body": self.body()}
        self.server.seen.append(SimpleNamespace(**request, at=time.monotonic(), reply=text))
        self.server.was_called.set()
        time.sleep(reply.get("delay", 0))
        if not reply.get("hang_up"):
            with contextlib.suppress(ConnectionError):
                self.reply(reply, text.encode())
        self.close_connection = True

    do_GET = do_POST = do_PUT = answer

    def body(self):
        if "content-length" in self.headers or "transfer-encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        body = b""
        while piece := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            body += piece
        return body.decode()

    def reply(self, reply, body):
        headers = {"Connection": "close", **reply.get("headers", {})}
        offered = self.headers.get("accept-encoding", "")
        if reply.get("deflate") and "deflate" in offered:
            body, headers["Content-Encoding"] = zlib.compress(body), "deflate"
        elif reply.get("gzip") and "gzip" in offered:
            body, headers["Content-Encoding"] = gzip.compress(body), "gzip"
        if "stall" in reply:
            body, headers["Transfer-Encoding"] = b"%x\r\n%s\r\n" % (len(body), body), "chunked"
        else:
            headers.setdefault("Content-Length", len(body))
        self.send_response(reply["status"])
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)
        if "stall" in reply:
            time.sleep(reply["stall"])
            self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_):
        pass
