"""Running an encoder's neural network. This is the only module that imports torch."""

import math
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
import torch
import transformers

from knnlab.arrays.types import Ints, Numbers
from knnlab.encoders.contents import Contents
from knnlab.encoders.files import make_error
from knnlab.encoders.locate import LocatedEncoder, needing_extra
from knnlab.errors import KnnlabError
from knnlab.text.phrases import format_list, shorten

# A processor is quickest on batches that fit its cache, and a GPU on large ones.
_TOKENS_PER_BATCH = {"cpu": 1024, "gpu": 32_768}
_IMAGES_PER_BATCH = {"cpu": 4, "gpu": 64}
_DOCUMENTS_SORTED_AT_ONCE = 4096  # Sorting by length keeps the padding of each batch short.
_GPU_LOCK = threading.Lock()
_SAFE_WEIGHTS = {"use_safetensors": True, "dtype": torch.float32}
_LOCAL_AND_WITHOUT_CODE = {"local_files_only": True, "trust_remote_code": False}


@dataclass(frozen=True)
class EncodedBatch:
    """The `vectors` (batch, dimensions) of the contents at some `positions`.

    For a document that was cut, `cut_at` has the number of tokens that were kept, and otherwise 0.
    """

    positions: Ints
    vectors: Numbers
    cut_at: Ints


def encode_in_batches(
    encoder: LocatedEncoder, contents: Contents, positions: Sequence[int], threads: int
) -> Generator[EncodedBatch, None, None]:
    """Yield the vectors of the contents at those positions, in any order.

    Each thread takes whole batches, so one decodes images while another runs the network. That is
    quicker than sharing each layer's work, and far quicker on a busy machine.
    """
    plan_batches = _plan_text_batches if contents.kind == "text" else _plan_image_batches
    earlier_threads = torch.get_num_threads()
    torch.set_num_threads(1)
    pool = ThreadPoolExecutor(threads)
    try:
        with _translate_errors(encoder):
            running: deque[Future[EncodedBatch]] = deque()
            for encode_batch in plan_batches(encoder, contents, np.asarray(positions)):
                running.append(pool.submit(encode_batch))
                if len(running) > 2 * threads:
                    yield running.popleft().result()
            for future in running:
                yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)  # Ctrl-C then waits for the running batches only.
        torch.set_num_threads(earlier_threads)


def _choose_device() -> str:
    """Return the GPU's name if torch finds one, and otherwise "cpu"."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return accelerator.type if accelerator else "cpu"


def _choose_batch_size(sizes: dict[str, int]) -> int:
    return sizes["cpu" if _choose_device() == "cpu" else "gpu"]


@contextmanager
def _inference_mode() -> Iterator[None]:
    """Turn gradients off, and let one batch at a time into a GPU's memory."""
    with torch.inference_mode(), nullcontext() if _choose_device() == "cpu" else _GPU_LOCK:
        yield


@contextmanager
def _translate_errors(encoder: LocatedEncoder) -> Iterator[None]:
    """Keep the libraries quiet, and report their errors, which are of every type, in one line."""
    logging: Any = transformers.utils.logging
    verbosity = logging.get_verbosity()
    has_bars = logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except (KnnlabError, MemoryError):
        raise
    except Exception as error:
        reason = shorten(" ".join(str(error).split()), 200)
        message = f"transformers cannot run it ({reason}). Use another model."
        raise make_error(encoder.identity.name, message) from None
    finally:
        logging.set_verbosity(verbosity)
        if has_bars:
            logging.enable_progress_bar()


def _load_weights(model_class: Any, encoder: LocatedEncoder) -> tuple[Any, bool]:
    """Return the model, and whether any pooler that it has was trained.

    transformers fills missing weights at random, so a model that lacks any is refused. Only the
    pooler's may be missing, as they are from a classifier such as ViT.
    """
    model, report = model_class.from_pretrained(
        encoder.folder, output_loading_info=True, **_SAFE_WEIGHTS, **_LOCAL_AND_WITHOUT_CODE
    )
    missing = sorted(report["missing_keys"])
    needed = [name for name in missing if not name.startswith("pooler.")]
    if needed:
        message = f"some of its weights are missing ({format_list(needed, 3)}). Use another model."
        raise make_error(encoder.identity.name, message)
    return model, not missing


@lru_cache(maxsize=2)
def _load_text_network(encoder: LocatedEncoder) -> Any:
    with needing_extra():
        from sentence_transformers import SentenceTransformer

    network = SentenceTransformer(
        str(encoder.folder),
        device=_choose_device(),
        model_kwargs=dict(_SAFE_WEIGHTS),
        **_LOCAL_AND_WITHOUT_CODE,
    )
    if network.transformers_model is not None and (encoder.folder / "config.json").is_file():
        _load_weights(
            type(network.transformers_model), encoder
        )  # Only to check that none is missing.
    return network.eval()


def _plan_text_batches(
    encoder: LocatedEncoder, contents: Contents, positions: Ints
) -> Iterator[Callable[[], EncodedBatch]]:
    """Yield a function to encode each batch. Its documents are of about equal length.

    They are tokenized here, since a tokenizer must not be shared between threads.
    """
    network = _load_text_network(encoder)
    prompt = network.prompts.get(network.default_prompt_name) or ""
    most_tokens = network.max_seq_length or math.inf
    tokens_per_batch = _choose_batch_size(_TOKENS_PER_BATCH)

    def encode_batch(batch: Ints, tokens: dict[str, Any], cut_at: Ints) -> EncodedBatch:
        with _inference_mode():
            on_device = {
                name: value.to(network.device) if torch.is_tensor(value) else value
                for name, value in tokens.items()
            }
            vectors = network(on_device)["sentence_embedding"].cpu().numpy()
        return EncodedBatch(batch, vectors, cut_at)

    for start in range(0, len(positions), _DOCUMENTS_SORTED_AT_ONCE):
        chunk = positions[start : start + _DOCUMENTS_SORTED_AT_ONCE]
        documents = [contents.load(position) for position in chunk]
        lengths = _count_tokens(network, [prompt + text for text in documents], most_tokens)
        longest_first = np.argsort(-lengths, kind="stable")
        while len(longest_first):
            size = max(1, tokens_per_batch // max(1, lengths[longest_first[0]]))
            batch, longest_first = longest_first[:size], longest_first[size:]
            tokens = network.preprocess([documents[i] for i in batch], prompt=prompt or None)
            cut_at = np.where(lengths[batch] > most_tokens, most_tokens, 0).astype(np.int32)
            yield partial(encode_batch, chunk[batch], tokens, cut_at)


def _count_tokens(network: Any, documents: list[str], most_tokens: float) -> Ints:
    """Return each document's number of tokens, counted up to one past the limit."""
    if most_tokens == math.inf:  # Such a model has no padding, so a rough number will do.
        return np.array([len(document) // 4 for document in documents])
    tokens = network.tokenizer(
        documents,
        truncation=True,
        max_length=int(most_tokens) + 1,
        return_attention_mask=False,
        return_token_type_ids=False,
    )
    return np.array(list(map(len, tokens["input_ids"])))


@dataclass(frozen=True)
class _ImageNetwork:
    """A `model` with its image `processor`.

    An image's vector is the output of the model's pooling layer if it `has_trained_pooler`, and
    otherwise the last hidden state of the first (CLS) token.
    """

    processor: Any
    model: Any
    has_trained_pooler: bool

    def prepare(self, image: Any) -> dict[str, torch.Tensor]:
        """Resize, crop and normalize one image, as the model's own settings say."""
        return dict(self.processor(images=image, return_tensors="pt"))

    def encode(self, prepared: list[dict[str, torch.Tensor]]) -> Numbers:
        """Return the vectors (images, dimensions) of prepared images."""
        if len({image["pixel_values"].shape for image in prepared}) > 1:  # They cannot be stacked.
            return np.concatenate([self.encode([image]) for image in prepared])
        inputs = {
            name: torch.cat([image[name] for image in prepared]).to(self.model.device)
            for name in prepared[0]
        }
        # A model of both images and text, such as CLIP, has a method for the images alone.
        forward = getattr(self.model, "get_image_features", self.model)
        with _inference_mode():
            output = forward(**inputs)
            pooled = output.get("pooler_output") if self.has_trained_pooler else None
            vectors = output["last_hidden_state"][:, 0] if pooled is None else pooled
            return np.array(vectors.flatten(1).cpu().numpy())


@lru_cache(maxsize=2)
def _load_image_network(encoder: LocatedEncoder) -> _ImageNetwork:
    from transformers.models.auto.image_processing_auto import AutoImageProcessor

    # Pillow resizes alike whether or not torchvision is installed.
    processor = AutoImageProcessor.from_pretrained(
        encoder.folder, backend="pil", **_LOCAL_AND_WITHOUT_CODE
    )
    model, has_trained_pooler = _load_weights(transformers.AutoModel, encoder)
    return _ImageNetwork(processor, model.to(_choose_device()).eval(), has_trained_pooler)


def _plan_image_batches(
    encoder: LocatedEncoder, contents: Contents, positions: Ints
) -> Iterator[Callable[[], EncodedBatch]]:
    """Yield a function to decode, prepare and encode each batch of images."""
    network = _load_image_network(encoder)

    def encode_batch(batch: Ints) -> EncodedBatch:
        vectors = network.encode([network.prepare(contents.load(position)) for position in batch])
        return EncodedBatch(batch, vectors, cut_at=np.zeros(len(batch), dtype=np.int32))

    size = _choose_batch_size(_IMAGES_PER_BATCH)
    for start in range(0, len(positions), size):
        yield partial(encode_batch, positions[start : start + size])
