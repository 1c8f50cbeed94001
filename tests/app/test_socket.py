import json
import time
from contextlib import ExitStack

import pytest
from helpers import SENTENCE, mouthed, rgb_frames
from hosting import eventually
from serving import amid_stillness, bearer, frame_message, jpegs_of, stream_live
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from lipread.app.routes.live import MAX_MESSAGE
from lipread.live.guide import Guide

JPEG = jpegs_of(mouthed("zero")[:1])[0]


def open_socket(host, query=""):
    address = f"ws://127.0.0.1:{host.port}/v1/live?{query}"
    return connect(address, additional_headers=bearer(host.server.token), proxy=None)


def last_words(socket):
    """The last event, and the code with which the server closes."""
    events = [{}]
    try:
        while True:
            events.append(json.loads(socket.recv(20)))
    except ConnectionClosed as closed:
        return events[-1].get("error", {}).get("message"), closed.rcvd and closed.rcvd.code


def said(events):
    return [(event["text"], event["language"]) for event in events if event.get("final")]


def test_a_model_reads_a_stream(host, clip):
    events = stream_live(host.url, jpegs_of(amid_stillness(rgb_frames(clip), 0.3, 0.3)))
    assert said(events) == [(SENTENCE, "en")]
    assert [event["advice"] for event in events if event["type"] == "view"][-1] == ""


def test_a_persons_book_reads_a_stream(host, ana):
    jpegs = jpegs_of(amid_stillness(mouthed("five white again", 3), 0.5, 0.5))
    events = stream_live(host.url, jpegs, f"person={ana[-12:]}", host.server.token)
    assert said(events) == [("Palihug", "ceb")]


def test_a_slow_machine_skips_frames_and_reaches_the_newest(host, monkeypatch):
    noted, note = [], Guide.note

    def slowly(self, seen):
        noted.append(seen.time)
        time.sleep(0.12)
        note(self, seen)

    monkeypatch.setattr(Guide, "note", slowly)
    stream_live(host.url, [JPEG] * 50)
    assert len(noted) < 30
    assert noted[-1] == 49 / 25


@pytest.mark.parametrize(
    ("query", "messages", "cause"),
    [
        ("model=other", [], "there is no model"),
        ("person=0", [], "no such person"),
        ("person=0&model=grid", [], "not both"),
        ("", ["hello"], "not a listen, rest or end message"),
        ("", ['{"type": "listen", "pause": 0}'], "pause"),
        ("", [b"short"], "float64"),
        ("", [frame_message(float("nan"), JPEG)], "float64"),
        ("", [frame_message(2, JPEG), frame_message(1, JPEG)], "never falls"),
        ("", [frame_message(0, b"not a picture")], "not a JPEG"),
    ],
)
def test_a_bad_stream_is_told_why(host, query, messages, cause):
    with open_socket(host, query) as socket:
        for message in messages:
            socket.send(message)
        message, code = last_words(socket)
    assert (cause in message, code) == (True, 1008)


def test_too_large_a_frame_closes_the_stream(host):
    with open_socket(host) as socket:
        socket.send(bytes(MAX_MESSAGE + 1))
        assert last_words(socket)[1] == 1009


def test_one_stream_too_many_is_told_to_try_later(host):
    streams = host.services.streams
    streams.count = 2
    with ExitStack() as others:
        for _ in range(streams.count):
            others.enter_context(open_socket(host))
        assert eventually(lambda: streams.busy == 2)
        with open_socket(host) as socket:
            assert last_words(socket) == ("2 cameras are already being read", 1013)
    assert eventually(lambda: not streams.busy)
