"""Writes the folders, workbooks and pictures in sources/ with pandas, openpyxl, Pillow and TensorFlow.

Spark wrote partitioned/, and openpyxl workbook.xlsx. upright.jpg and rotated.jpg show an image of
Fashion-MNIST (Zalando Research, MIT licence). This script leaves those as they are.
"""
import datetime as dt
import json
import pathlib
import shutil
import struct

import numpy as np
import openpyxl
import pandas as pd
import tensorflow as tf
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from PIL import Image, ImageOps

HERE = pathlib.Path(__file__).parent / "sources"


def fresh(name):
    shutil.rmtree(HERE / name, ignore_errors=True)
    (HERE / name).mkdir(parents=True)
    return HERE / name


def tables():
    frame = pd.DataFrame({"x": [1.5, 2.5, 3.5], "id": [2**62 + 1, 2, 3], "year": [2023, 2024, 2024],
                          "city": ["São Paulo/SP", "a+b 5%", None],
                          "at": pd.to_datetime(["2024-03-05 10:30:01"] * 3, utc=True)})
    frame.to_parquet(fresh("pandas"), partition_cols=["year", "city"], basename_template="part-{i}.parquet")
    packed = fresh("packed")
    for ending in ["gz", "bz2", "xz", "zip"]:
        frame[["x"]].to_csv(packed / f"rows.csv.{ending}", index=False)
    shards = fresh("shards")
    for number, compression in enumerate(["", "GZIP", "ZLIB"]):
        with tf.io.TFRecordWriter(str(shards / f"train-0000{number}-of-00003"), compression) as writer:
            feature = tf.train.Feature(float_list=tf.train.FloatList(value=[number + 1.5]))
            writer.write(tf.train.Example(features=tf.train.Features(feature={"x": feature})).SerializeToString())


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Rows")
    for row in [["Orders"], [], ["x", "zip", "day", "at", "time", "paid", "note"],
                [1.1, 10115, dt.date(2024, 3, 5), dt.datetime(2024, 3, 5, 10, 30, 1), dt.time(8, 15, 2), True, "007"],
                [], [1250.5, 80331], ["#DIV/0!"], ["2,5"]]:
        sheet.append(row)
    sheet["A6"].number_format = '[Red]#,##0.00 "days"'
    book.save(HERE / "kinds.xlsx")
    book = openpyxl.Workbook(iso_dates=True)
    rich = CellRichText("plain and ", TextBlock(InlineFont(b=True), "bold"))
    for row in [["x", "at", "note"], [1, dt.datetime(2024, 3, 5, 10, 30, 1), rich], ["", "", ""], ["=A2*2"], [],
                [4, dt.date(2024, 3, 5), "=A2+1"]]:
        book.active.append(row)
    book.save(HERE / "gaps.xlsx")


def bmp(path, bits, rows, table=b"", compression=0):
    """Pillow writes no BMP of 4 or 16 bits."""
    data = b"".join(row + bytes(-len(row) % 4) for row in reversed(rows))
    colours = len(table) // 4 if bits <= 8 else 0
    header = struct.pack("<IiiHHIIiiII", 40, 6, len(rows), 1, bits, compression, len(data), 0, 0, colours, 0) + table
    path.write_bytes(b"BM" + struct.pack("<III", 14 + len(header) + len(data), 0, 14 + len(header)) + header + data)


def pictures():
    folder = fresh("pictures")
    random = np.random.default_rng(1)
    rgba = Image.fromarray(random.integers(0, 256, (4, 6, 4), np.uint8))
    rgb = rgba.convert("RGB")
    palette = rgb.quantize(16)
    jpeg = {"quality": 95, "subsampling": 0}
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        rgb.save(folder / f"turned{orientation}.jpg", exif=exif, **jpeg)
        if orientation == 6:
            rgb.save(folder / "turned6.png", exif=exif)
    for mode in ["L", "CMYK"]:
        rgb.convert(mode).save(folder / f"{mode}.jpg", **jpeg)
    for mode in ["1", "L", "RGB", "RGBA"]:
        rgba.convert(mode).save(folder / f"{mode}.bmp")
        rgba.convert(mode).save(folder / f"{mode}.png")
    rgba.convert("LA").save(folder / "LA.png")
    rgb.convert("L").save(folder / "L.gif")
    for ending in ["bmp", "png", "gif"]:
        palette.save(folder / f"P.{ending}")
    for ending in ["png", "gif"]:
        palette.save(folder / f"transparent.{ending}", transparency=3)
    palette.save(folder / "animated.gif", save_all=True, append_images=[rgb.rotate(180).quantize(16)])
    Image.fromarray(random.integers(0, 65536, (4, 6), np.uint16)).save(folder / "16bit.png")
    (folder / "16bit-colour.png").write_bytes(tf.io.encode_png(random.integers(0, 65536, (4, 6, 3), np.uint16)).numpy())
    bmp(folder / "4bit.bmp", 4, [random.bytes(3) for _ in range(4)], b"".join(random.bytes(3) + b"\0" for _ in range(16)))
    bmp(folder / "555.bmp", 16, [random.bytes(12) for _ in range(4)])
    bmp(folder / "565.bmp", 16, [random.bytes(12) for _ in range(4)], struct.pack("<III", 0xF800, 0x7E0, 0x1F), 3)
    expected = {}
    for file in sorted(folder.iterdir()):
        picture = ImageOps.exif_transpose(Image.open(file))
        if picture.mode.startswith("I"):
            # Pillow would clip 16 bits of grey, and not scale them.
            picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
        expected[file.name] = {"height": picture.height} | {
            mode: np.asarray(picture.convert(mode)).tobytes().hex() for mode in ["L", "RGB", "RGBA"]}
    (HERE / "pillow.json").write_text(json.dumps(expected, indent=0) + "\n")


tables()
workbook()
pictures()
