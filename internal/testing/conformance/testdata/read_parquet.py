"""Reads Parquet files with the readers that its arguments name.

It takes a JSON list of {"Path", "Readers", "Conditions"} on stdin, and prints what each reader finds in each file: its
columns, or for a file with conditions in SQL, how many rows match each of those.

A value is a string that loses nothing, a list or null. Dates and times are their integers, and floats their bits.
"""

import functools
import json
import math
import struct
import sys
import uuid

import pyarrow as pa


def values(array):
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        return values(array.storage)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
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
    if pa.types.is_binary(kind) or pa.types.is_large_binary(kind):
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


def read_duckdb(path, conditions):
    import duckdb

    relation = duckdb.read_parquet(path)
    if conditions:
        return [relation.filter(c).count("*").fetchone()[0] for c in conditions]
    return columns(pa.table(relation), relation.types)


def read_pyarrow(path, conditions):
    import pyarrow.parquet

    table = pyarrow.parquet.read_table(path, page_checksum_verification=True)
    return columns(table, table.schema.types)


def read_pandas(path, conditions):
    import pandas

    # pandas' own types must take every column. They lose digits beside a NULL, so the values come from its Arrow types.
    pandas.read_parquet(path, to_pandas_kwargs={"date_as_object": False})
    frame = pandas.read_parquet(path, dtype_backend="pyarrow")
    return columns(pa.Table.from_pandas(frame), frame.dtypes)


def read_polars(path, conditions):
    import polars

    frame = polars.read_parquet(path)
    # polars gives JSON as bytes.
    for column in json.loads(polars.read_parquet_metadata(path)["pgtext.columns"]):
        if column["type"].startswith(("json[", "jsonb[")):
            frame = frame.cast({column["name"]: polars.List(polars.String)})
        elif column["type"] in ("json", "jsonb"):
            frame = frame.cast({column["name"]: polars.String})
    return columns(frame.to_arrow(), frame.dtypes)


@functools.cache
def spark():
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # for a quick start
        "spark.log.level": "ERROR",
        "spark.sql.session.timeZone": "UTC",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        # As in Spark 3, refuse old dates unless the file tells their calendar.
        "spark.sql.parquet.datetimeRebaseModeInRead": "EXCEPTION",
    }
    return SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()


def read_spark(path, conditions):
    frame = spark().read.parquet(path)
    if conditions:
        return [frame.where(c).count() for c in conditions]
    if hasattr(frame, "toArrow"):
        table = frame.toArrow()
    else:  # Spark 3
        batches = frame._collect_as_arrow()
        table = pa.Table.from_batches(batches) if batches else pa.table({name: [] for name in frame.columns})
    return columns(table, [kind for _, kind in frame.dtypes])


readers = {"DuckDB": read_duckdb, "pyarrow": read_pyarrow, "pandas": read_pandas, "polars": read_polars, "Spark": read_spark}
results = {}
for file in json.load(sys.stdin):
    for name in file["Readers"]:
        if name in sys.argv[1:]:
            found = readers[name](file["Path"], file["Conditions"])
            results.setdefault(file["Path"], {})[name] = {"Counts" if file["Conditions"] else "Columns": found}
json.dump(results, sys.stdout)
