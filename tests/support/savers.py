"""Saving rows of (question, choices, answer) in each format that Tellwhy reads."""

import csv
import gzip
import json

import openpyxl
import pyarrow
import pyarrow.parquet


def records(rows):
    return [
        {"question": text, **dict(zip("ABCDE", choices, strict=False)), "answer": "ABCDE"[answer]}
        for text, choices, answer in rows
    ]


def delimited(path, items, delimiter=",", encoding="utf-8"):
    with path.open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, list(items[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(items)


def workbook(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)


def grid(items):
    return [list(items[0]), *(list(item.values()) for item in items)]


def arrow(path, table, writer=pyarrow.ipc.new_stream):
    with writer(str(path), table.schema) as file:
        file.write_table(table)


def saved_dataset(folder, items, features=None):
    """As `save_to_disk` lays it out, in two shards."""
    folder.mkdir(parents=True)
    table = pyarrow.Table.from_pylist(items)
    table = table.replace_schema_metadata(
        {"huggingface": json.dumps({"info": {"features": features or {}}})}
    )
    names = [f"data-0000{n}-of-00002.arrow" for n in range(2)]
    for name, shard in zip(names, (table[:1], table[1:]), strict=True):
        arrow(folder / name, shard)
    (folder / "state.json").write_text(
        json.dumps({"_data_files": [{"filename": n} for n in names]})
    )


def _json(shape, **options):
    return lambda path, items: path.write_text(json.dumps(shape(items), **options), "utf-8")


def _lines(items):
    return "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in items).encode()


def _columns(items):
    return {name: [item[name] for item in items] for name in items[0]}


SAVERS = {
    "comma.csv": delimited,
    "excel.csv": lambda path, items: delimited(path, items, ";", "utf-8-sig"),
    "unicode.tsv": lambda path, items: delimited(path, items, "\t", "utf-16"),
    "book.xlsx": lambda path, items: workbook(path, exam=[["Title"], [], *grid(items)]),
    "lines.jsonl": lambda path, items: path.write_bytes(_lines(items)),
    "lines.jsonl.gz": lambda path, items: path.write_bytes(gzip.compress(_lines(items))),
    "array.json": _json(list, indent=1),
    "wrapped.json": _json(lambda items: {"options": {"v": 1}, "data": {"questions": items}}),
    "lists.json": _json(_columns),
    "columns.json": _json(lambda i: {k: dict(enumerate(v)) for k, v in _columns(i).items()}),
    "index.json": _json(lambda items: dict(enumerate(items)), indent=1),
    "split.json": _json(lambda items: {"columns": grid(items)[0], "data": grid(items)[1:]}),
    "table.json": _json(lambda items: {"schema": {"fields": [{"name": "A"}]}, "data": items}),
    "rows.parquet": lambda path, items: pyarrow.parquet.write_table(
        pyarrow.Table.from_pylist(items), path
    ),
    "rows.arrow": lambda path, items: arrow(
        path, pyarrow.Table.from_pylist(items), pyarrow.ipc.new_file
    ),
    "folder": saved_dataset,
}
