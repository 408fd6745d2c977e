"""Parquet, Arrow, and the folders that Hugging Face's `save_to_disk` writes."""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet

from tellwhy.datasets.cells import Row, parse_json
from tellwhy.datasets.columns import usual_column
from tellwhy.datasets.files import blocks_of, read_text
from tellwhy.datasets.formats import Parts
from tellwhy.datasets.limits import MAX_WHOLE_BYTES, require_shape, require_size
from tellwhy.errors import TellwhyError

_BATCH_ROWS = 512


def columnar_parts(path: Path) -> Parts:
    return {"": _rows([path])}


def saved_dataset_parts(folder: Path) -> Parts:
    if (folder / "state.json").exists():
        return {"": _rows(_shards(folder))}
    splits = _listed(folder / "dataset_dict.json", "splits")
    return {name: _rows(_shards(folder / name)) for name in splits}


def _shards(folder: Path) -> list[Path]:
    return [folder / name for name in _listed(folder / "state.json", "_data_files")]


def _listed(file: Path, key: str) -> list[str]:
    """The names of files or folders beside this one."""
    with suppress(ValueError, KeyError, TypeError):
        entries = parse_json(read_text(file))[key]
        names = [one["filename"] if isinstance(one, dict) else one for one in entries]
        if all(Path(name).name == name != ".." for name in names):
            return names
    raise TellwhyError(f"{file} is damaged. Save the dataset again.")


def _rows(files: Sequence[Path]) -> Iterator[Row]:
    items = chain.from_iterable(map(_items, files))
    return (Row(f"row {number}", item) for number, item in enumerate(items, 1))


def _items(path: Path) -> Iterator[dict[str, Any]]:
    kind = "Parquet" if ".parquet" in path.name.lower() else "Arrow"
    try:
        with ExitStack() as stack:
            schema, batches = _open(path, stack)
            require_shape(path, 0, len(schema))
            labels = _class_names(schema)
            for batch in map(_widened, batches):
                for start in range(0, len(batch), _BATCH_ROWS):
                    listed = batch.slice(start, _BATCH_ROWS).to_pylist(maps_as_pydicts="lossy")
                    for item in parse_json(json.dumps(listed, default=_as_text)):
                        yield item | {
                            name: names[item[name]]
                            for name, names in labels.items()
                            if item.get(name) in range(len(names))
                        }
    except (pyarrow.ArrowException, OSError, ValueError, TypeError) as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        raise TellwhyError(f"{path.name} is not a valid {kind} file: {reason}.") from None


def _open(path: Path, stack: ExitStack) -> tuple[Any, Iterator[Any]]:
    start = next(blocks_of(path), b"")
    file = stack.enter_context(pyarrow.OSFile(str(path)))
    if file.read_at(2, 0) == b"\x1f\x8b":
        file = pyarrow.BufferReader(b"".join(blocks_of(path, MAX_WHOLE_BYTES)))
    file.seek(0)
    if start.startswith(b"PAR1"):
        parquet = pyarrow.parquet.ParquetFile(file)
        groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
        require_size(path, sum(group.total_byte_size for group in groups), file.size())
        require_shape(path, parquet.metadata.num_rows, 0)
        return parquet.schema_arrow, parquet.iter_batches(_BATCH_ROWS, use_threads=False)
    if start.startswith(b"ARROW1"):
        reader = pyarrow.ipc.open_file(file)
        return reader.schema, map(reader.get_batch, range(reader.num_record_batches))
    reader = pyarrow.ipc.open_stream(file)
    return reader.schema, iter(reader)


def _widened(batch: Any) -> Any:
    """Through text, or a 32-bit 0.1 would become 0.10000000149."""
    columns = [
        one.cast("string").cast("float64") if one.type == "float32" else one
        for one in batch.columns
    ]
    return pyarrow.RecordBatch.from_arrays(columns, batch.schema.names)


def _class_names(schema: Any) -> dict[str, list[str]]:
    """Hugging Face stores a label as a number. Names such as "choice1" say no more."""
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        named = {key: one.get("names") for key, one in features.items() if isinstance(one, dict)}
        answer = usual_column("answer", named)
        return {
            column: names
            for column, names in named.items()
            if names and column == answer and not any(name[-1:].isdigit() for name in names)
        }
    return {}


def _as_text(value: object) -> str:
    if not isinstance(value, bytes):
        return str(value)
    try:
        return value.decode()
    except UnicodeDecodeError:
        return f"({len(value):,} bytes)"
