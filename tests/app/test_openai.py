import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openai
import pytest
from helpers import SENTENCE, mouth_of, mouthed, rgb_frames, write_video

from lipread.reading.formats import render


@pytest.fixture
def client(host, api):
    return openai.OpenAI(base_url=f"{host.url}v1", api_key="unused", http_client=api, max_retries=0)


@pytest.fixture
def transcribe(client, clip):
    def transcribe(file=clip, model="grid", **options):
        return client.audio.transcriptions.create(file=file, model=model, **options)

    return transcribe


def test_each_format_is_what_python_gives(transcribe, reader, clip):
    transcript = reader.transcribe(clip)
    assert transcribe().text == SENTENCE
    for name, ours in {"text": "txt", "srt": "srt", "vtt": "vtt"}.items():
        assert transcribe(response_format=name) == render(transcript, ours)


def test_verbose_json_has_every_field_that_the_client_declares(transcribe, reader, clip):
    granularities = ["word", "segment"]
    result = transcribe(response_format="verbose_json", timestamp_granularities=granularities)
    openai.types.audio.TranscriptionVerbose.model_validate(result.to_dict(), strict=True)
    expected = reader.transcribe(clip)
    assert [(w.word, w.start, w.end, w.probability) for w in result.words] == [
        (w.word, w.start, w.end, w.probability) for w in expected.words
    ]
    assert (result.language, result.duration, result.segments[0].text) == ("en", 3, SENTENCE)
    assert transcribe(response_format="verbose_json").words is None


def test_models_say_what_they_read(host, client, model_copy, transcribe):
    host.start(models=[str(shutil.move(model_copy, model_copy.with_name("mine")))])
    assert [model.id for model in client.models.list()] == ["mine", "grid"]
    model = client.models.retrieve("grid")
    openai.types.Model.model_validate(model.to_dict(), strict=True)
    assert [len(column) for column in model.columns] == [4, 4, 4, 25, 10, 4]
    assert transcribe(model="mine", language="EN-gb", prompt="x", temperature=0.3).text == SENTENCE


def test_a_model_is_never_a_path(transcribe, client, model_copy):
    for name in ("whisper-1", str(model_copy), "../models/grid"):
        with pytest.raises(openai.NotFoundError, match="choose from grid") as refused:
            transcribe(model=name)
        assert (refused.value.code, refused.value.param) == ("model_not_found", "model")
    with pytest.raises(openai.NotFoundError):
        client.models.retrieve("other")


@pytest.mark.parametrize(
    ("options", "param", "cause"),
    [
        ({"response_format": "xml"}, "response_format", "verbose_json"),
        ({"timestamp_granularities": ["word"]}, "timestamp_granularities", "verbose_json"),
        ({"language": "fr"}, "language", "reads en"),
        ({"stream": True}, "stream", "/v1/live"),
        ({"extra_body": {"face": -1}}, "face", "greater than"),
        ({"file": ("a.mp4", b"not video")}, None, "not a video"),
        ({"file": ("a.mp4", b"")}, None, "empty|not a video"),
    ],
)
def test_bad_requests_name_their_cause(transcribe, options, param, cause):
    with pytest.raises(openai.BadRequestError, match=cause) as refused:
        transcribe(**options)
    assert (refused.value.param, refused.value.type) == (param, "invalid_request_error")


def test_a_file_is_never_a_path(api, clip):
    response = api.post("v1/audio/transcriptions", data={"model": "grid", "file": str(clip)})
    assert (response.status_code, response.json()["error"]["param"]) == (400, "file")


def test_what_cannot_be_read_is_an_error_and_silence_is_not(transcribe, data, clip, tmp_path):
    with pytest.raises(openai.BadRequestError, match="no face"):
        transcribe(data / "wild" / "browser-no-duration-no-face.webm")
    backwards = write_video(tmp_path / "backwards.mp4", rgb_frames(clip)[::-1])
    with pytest.raises(openai.UnprocessableEntityError, match="nothing was read"):
        transcribe(backwards)
    assert transcribe(write_video(tmp_path / "still.mp4", [rgb_frames(clip)[0]] * 30)).text == ""


def test_a_mouth_alone_is_asked_for_by_an_extra_field(transcribe, reader, tmp_path):
    video = write_video(tmp_path / "mouth.mp4", mouth_of(mouthed(SENTENCE)))
    with pytest.raises(openai.BadRequestError, match="mouth option"):
        transcribe(video)
    expected = reader.transcribe(video, mouth=True)
    assert transcribe(video, extra_body={"mouth": True}).text == expected.text


def test_clients_at_once_each_get_their_own_answer(transcribe, reader, rows):
    videos = [row["video"] for row in rows("dev")[::8]]
    expected = {video: reader.transcribe(video).text for video in videos}
    jobs = np.random.default_rng(0).permutation([*videos, *videos, "", "", ""]).tolist()

    def ask(video):
        try:
            with open(video or __file__, "rb") as file:
                return transcribe(("video", file)).text
        except openai.BadRequestError:
            return None

    with ThreadPoolExecutor(8) as clients:
        assert list(clients.map(ask, jobs)) == [expected.get(video) for video in jobs]


def test_an_imported_model_is_served_and_the_bundled_one_is_still_tuned(
    host, small_avsr, learned, transcribe, api, ana
):
    host.start(models=[small_avsr])
    assert transcribe(learned[0].video, "avsr").text == learned[0].text
    described = api.get("v1/models/avsr").json()
    assert (described["words"], described["spells"], described["language"]) == ([], True, "en")
    assert len(api.get(f"{ana}/tuning").json()["prompts"][0]["text"].split()) == 6
