"""cases.toml, through every front end."""

import itertools
import json
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import tomllib
from callers import FRONT_ENDS
from servers import Scripted

CASES = tomllib.loads(Path(__file__).with_name("cases.toml").read_text("utf-8"))["case"]
PATIENCE = 60


def play(case, front_end):
    """Each call's result, and what the server saw."""
    options = {"Controller": "Learner", **case.get("options", {})}
    with tempfile.TemporaryDirectory() as folder, Scripted(case.get("replies", ())) as server:
        settings = Path(folder, "appsettings.json")
        settings.write_text(json.dumps({"AdaptiveRateLimiting": {"Limiters": {"api": options}}}))
        with FRONT_ENDS[front_end](settings, server.url) as (url, start):
            futures = []
            for call in case["calls"]:
                if call.get("meanwhile"):
                    server.was_called.wait(PATIENCE)
                elif futures:
                    futures[-1].result(PATIENCE)
                parts = {"headers": call.get("headers", {}), "body": call.get("body")}
                futures.append(
                    start(method=call.get("method", "GET"), url=url + call["path"], **parts)
                )
            return [future.result(PATIENCE) for future in futures], server.seen


class Cases(unittest.TestCase):
    maxDiff = 2000

    def test_every_front_end_does_as_the_table_says(self):
        with ThreadPoolExecutor(40) as pool:
            pairs = itertools.product(CASES, FRONT_ENDS)
            for case, front_end, run in [(*pair, pool.submit(play, *pair)) for pair in pairs]:
                with self.subTest(case["name"], front_end=front_end):
                    self.judge(case, *run.result())

    def judge(self, case, results, seen):
        self.assertEqual([request.path for request in seen], case["seen"])
        for least, (earlier, later) in zip(case.get("gaps", ()), itertools.pairwise(seen)):
            self.assertGreaterEqual(later.at - earlier.at, least)
        for call, result in zip(case["calls"], results, strict=True):
            attempts = [request for request in seen if request.path == call["path"]]
            for attempt in attempts:
                self.assertEqual(attempt.body, call.get("body", ""))
                self.assertNotIn("quotapace-", str(attempt.headers.keys()).lower())
            if isinstance(call["gets"], str):
                self.assertEqual(result, {"error": call["gets"]})
            else:
                expected = {"status": call["gets"], "last_word": call.get("last_word", False)}
                self.assertEqual(result, {**expected, "text": attempts[-1].reply})
