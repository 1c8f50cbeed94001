"""Load another's model through transformers: from a folder, and from safetensors alone."""

from pathlib import Path
from typing import Any

from transformers import PreTrainedModel
from transformers.utils import logging

from lipread.errors import ModelError


def load_pretrained[Kind: PreTrainedModel](kind: type[Kind], folder: Path) -> Kind:
    """Refuses a folder that lacks some of the weights, which transformers would draw at random."""
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        loaded: Any = kind.from_pretrained(
            folder, local_files_only=True, use_safetensors=True, output_loading_info=True
        )
    except Exception as error:  # its errors share no narrower base
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"{folder}: it does not load as {kind.__name__}: {cause}") from error
    if loaded[1]["missing_keys"]:
        raise ModelError(f"{folder}: it does not hold the weights of a {kind.__name__}")
    model: Kind = loaded[0].float().eval()
    return model
