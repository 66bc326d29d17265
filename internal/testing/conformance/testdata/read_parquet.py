"""Prints a Parquet file as DuckDB and as pyarrow read it: a JSON object with the columns of each reader.

A value is a string that loses nothing, a list or null. Dates and times are their integers, and floats their bits.
With a second argument it prints how many rows DuckDB finds for that condition.
"""

import json
import math
import struct
import sys
import uuid

import duckdb
import pyarrow as pa
import pyarrow.parquet


def values(array):
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        return values(array.storage)
    if pa.types.is_list(kind):
        flat, ends = values(array.values), array.offsets.to_pylist()
        return [flat[ends[i] : ends[i + 1]] if valid else None for i, valid in enumerate(array.is_valid().to_pylist())]
    if pa.types.is_temporal(kind):  # Python's own end at the year 9999
        array = array.view(pa.int32() if kind.bit_width == 32 else pa.int64())
    return [None if v is None else text(v, kind) for v in array.to_pylist()]


def text(value, kind):
    if pa.types.is_floating(kind):
        return "NaN" if math.isnan(value) else struct.pack(">f" if kind.bit_width == 32 else ">d", value).hex()
    if pa.types.is_fixed_size_binary(kind):
        return str(uuid.UUID(bytes=value))
    if pa.types.is_binary(kind):
        return value.hex()
    if pa.types.is_decimal(kind):
        return format(value, "f")
    if pa.types.is_boolean(kind):
        return "t" if value else "f"
    return str(value)


def columns(table, types):
    return [
        {"name": name, "type": str(kind), "values": [v for chunk in column.chunks for v in values(chunk)]}
        for name, kind, column in zip(table.column_names, types, table.columns)
    ]


relation = duckdb.read_parquet(sys.argv[1])
if len(sys.argv) > 2:
    print(relation.filter(sys.argv[2]).count("*").fetchone()[0])
else:
    table = pyarrow.parquet.read_table(sys.argv[1], page_checksum_verification=True)
    json.dump({"DuckDB": columns(pa.table(relation), relation.types), "pyarrow": columns(table, table.schema.types)}, sys.stdout)
