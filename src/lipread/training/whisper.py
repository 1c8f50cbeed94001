"""Whisper, as the listener that labels unlabelled video."""

import hashlib
from functools import partial

import msgspec
import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from lipread import hub
from lipread.corpus.cache import cached, digest_of
from lipread.corpus.recipes.speech import RATE, Heard
from lipread.errors import ModelError
from lipread.training.hardware import Hardware
from lipread.training.pretrained import load_pretrained
from lipread.video.frame import Floats

_MAX_TOKENS = 200  # more in ten seconds means that it is repeating itself
_MAX_SILENCE = 0.6  # its own probability that there is no speech
_MIN_LOG_PROBABILITY = -1.0  # of a token, on average
_NUMERALS = set("0123456789%$£€")  # lips say words, so it must spell them


class Whisper:
    def __init__(self, name: str, language: str, hardware: Hardware) -> None:
        """With no `language`, it finds each utterance's."""
        folder, self._hardware = hub.folder_of(name), hardware
        self.name = name.removeprefix(hub.PREFIX) if name.startswith(hub.PREFIX) else folder.name
        self._model = load_pretrained(WhisperForConditionalGeneration, folder).to(hardware.device)
        try:
            self._processor = WhisperProcessor.from_pretrained(folder, local_files_only=True)
        except (OSError, ValueError) as error:
            raise ModelError(f"{folder}: it lacks Whisper's tokenizer") from error
        self._rules = rules = self._model.generation_config
        tokens = getattr(rules, "lang_to_id", None) or {"<|en|>": None}
        self._languages = {token.strip("<|>"): id for token, id in tokens.items()}
        self._language = language.partition("-")[0]
        if self._language not in ("", *self._languages):
            raise ModelError(f"{name} knows no {language!r}, only {', '.join(self._languages)}")
        vocabulary = self._processor.tokenizer.get_vocab()
        # A token's letters stand for bytes, so those of other scripts may look like these signs.
        numerals = [
            id
            for token, id in vocabulary.items()
            if _NUMERALS & set(token) and _NUMERALS & set(self._processor.tokenizer.decode(id))
        ]
        special = range(rules.eos_token_id + 1, self._model.config.vocab_size)
        self._banned = torch.tensor([*numerals, *(rules.suppress_tokens or ()), *special])
        self._identity = hashlib.sha256(digest_of(folder)).hexdigest(), self._language

    def __call__(self, samples: Floats) -> Heard:
        """The cache keeps it, so that a stopped run soon catches up."""
        heard = cached(partial(self._encoded, samples), samples.tobytes(), self._identity)
        return msgspec.json.decode(heard, type=Heard)

    def _encoded(self, samples: Floats) -> bytes:
        extract = self._processor.feature_extractor
        spectrum = extract(samples, sampling_rate=RATE, return_tensors="pt").input_features
        with torch.inference_mode(), self._hardware.fabric.autocast():
            return msgspec.json.encode(self._hear(spectrum))

    def _hear(self, spectrum: torch.Tensor) -> Heard:
        rules, device = self._rules, self._hardware.device
        sound, memory = self._model.model.encoder(spectrum.to(device)), None

        def next_logits(tokens: list[int]) -> torch.Tensor:
            nonlocal memory
            step = self._model(
                encoder_outputs=sound,
                decoder_input_ids=torch.tensor([tokens], device=device),
                cache=memory,
                use_cache=True,
            )
            memory = step.cache
            logits: torch.Tensor = step.logits[0, -1].float().cpu()
            return logits

        first = next_logits([rules.decoder_start_token_id]).softmax(-1)
        language = self._language or max(
            self._languages, key=lambda t: first[self._languages[t] or 0]
        )
        if first[rules.no_timestamps_token_id - 1] > _MAX_SILENCE:
            return Heard("", language)
        prompt = [rules.no_timestamps_token_id]
        if tag := self._languages[language]:
            prompt = [tag, rules.task_to_id["transcribe"], *prompt]
        tokens, total = list[int](), 0.0
        while tokens[-1:] != [rules.eos_token_id] and len(tokens) < _MAX_TOKENS:
            logits = next_logits(tokens[-1:] or prompt).index_fill(0, self._banned, -torch.inf)
            log_probability, token = logits.log_softmax(-1).max(-1)
            tokens.append(int(token))
            total += float(log_probability)
        is_sure = len(tokens) < _MAX_TOKENS and total / len(tokens) > _MIN_LOG_PROBABILITY
        return Heard(
            self._processor.tokenizer.decode(tokens[:-1]).strip() if is_sure else "", language
        )
