"""Writes keep.glb, the level of the walkabout example: python3 assets/levels/keep.py

Units are metres, y is up, and the hero starts at (0, 0, 9) looking towards -z.
"""

import json
import math
import struct
from pathlib import Path

COLOURS = {  # sRGB
    "Paving": (196, 186, 168),
    "Dark paving": (176, 166, 150),
    "Stone": (226, 214, 192),
    "Stairs": (86, 150, 205),
    "Ramps": (120, 185, 225),
    "Too steep": (190, 84, 20),
    "Timber": (150, 108, 70),
}
triangles = {name: [] for name in COLOURS}


def polygon(material, corners):
    corners = list(dict.fromkeys(corners))
    triangles[material] += [(corners[0], b, c) for b, c in zip(corners[1:], corners[2:])]


def prism(material, plan, bottom, tops):
    """A solid over the convex (x, z) `plan`, anticlockwise from above, with a height per corner."""
    low = [(x, bottom, z) for x, z in plan]
    high = [(x, top, z) for (x, z), top in zip(plan, tops)]
    sides = [[low[i - 1], low[i], high[i], high[i - 1]] for i in range(len(plan))]
    for face in [high, low[::-1], *sides]:
        polygon(material, face)


def box(material, x0, x1, z0, z1, top, bottom=0, near_top=None):
    """With `near_top`, its top slopes to that height at z1."""
    near = top if near_top is None else near_top
    prism(material, [(x0, z1), (x1, z1), (x1, z0), (x0, z0)], bottom, [near, near, top, top])


def around(x, z, radius, degrees):
    return x + radius * math.cos(math.radians(degrees)), z - radius * math.sin(math.radians(degrees))


def column(material, x, z, radius, top, bottom=0):
    prism(material, [around(x, z, radius, 30 * i) for i in range(12)], bottom, [top] * 12)


def build():
    for x in range(-16, 16, 2):
        for z in range(-16, 16, 2):
            tile = [(x, 0, z + 2), (x + 2, 0, z + 2), (x + 2, 0, z), (x, 0, z)]
            polygon("Paving" if (x + z) % 4 else "Dark paving", tile)

    # Battlements, with a gate behind the start.
    for x0, x1, z0, z1 in [(-17, 17, -17, -16), (-17, -16, -16, 16), (16, 17, -16, 16), (-17, -2, 16, 17), (2, 17, 16, 17)]:
        box("Stone", x0, x1, z0, z1, 5.2, -0.2)
    for i in range(-17, 17, 3):
        for x, z in [(i, -17), (-17, i), (16, i)]:
            box("Stone", x, x + 1, z, z + 1, 5.9, 5.2)

    # A terrace, and four ways up it.
    box("Stone", -16, 9, -16, -6, 2.4)
    for step in range(12):
        box("Stairs", -2, 2, -6 + 0.4 * step, -5.6 + 0.4 * step, 2.4 - 0.2 * step)
    for material, x, degrees in [("Ramps", -10, 20), ("Ramps", -6, 40), ("Too steep", 3, 60)]:
        box(material, x, x + 3, -6, -6 + 2.4 / math.tan(math.radians(degrees)), 2.4, near_top=0)

    # A tower with a spiral stair, and a bridge from its top to a lookout.
    column("Stone", 4, -11, 1.4, 6.4, 2.4)
    for step in range(20):
        a, b = -90 + 12 * step, -78 + 12 * step
        plan = [around(4, -11, *at) for at in [(1.3, a), (3.4, a), (3.4, b), (1.3, b)]]
        prism("Stairs", plan, 2.4 + 0.2 * step - 0.1, [2.6 + 0.2 * step] * 4)
    box("Timber", -7, 3, -12.4, -10.6, 6.38, 6.2)
    column("Stone", -8, -11.5, 1.8, 6.4, 2.4)

    # A low arcade, to crowd the camera.
    for z in range(-4, 13, 4):
        column("Stone", 11.5, z, 0.4, 3)
    box("Timber", 10.8, 16, -5, 13, 3.3, 3)

    # Crates to jump up.
    for x, z, top in [(-9, 6, 0.8), (-11.5, 6.5, 1.6), (-13.5, 4, 2.4), (7, 2, 0.3), (7.5, -1, 1)]:
        box("Timber", x, x + 1.6, z, z + 1.6, top)


def normal(a, b, c):
    u, v = ([q - p for p, q in zip(a, end)] for end in (b, c))
    n = [u[i - 2] * v[i - 1] - u[i - 1] * v[i - 2] for i in range(3)]
    return [x / math.hypot(*n) for x in n]


def glb():
    gltf = {key: [] for key in ["nodes", "meshes", "materials", "accessors", "bufferViews"]}
    data = bytearray()

    def accessor(vectors):
        packed = b"".join(struct.pack("<3f", *vector) for vector in vectors)
        axes = list(zip(*struct.iter_unpack("<3f", packed)))
        index = len(gltf["accessors"])
        gltf["bufferViews"].append({"buffer": 0, "byteOffset": len(data), "byteLength": len(packed)})
        bounds = {"min": [min(axis) for axis in axes], "max": [max(axis) for axis in axes]}
        gltf["accessors"].append({"bufferView": index, "componentType": 5126, "type": "VEC3", "count": len(vectors), **bounds})
        data.extend(packed)
        return index

    for index, (name, faces) in enumerate(triangles.items()):
        attributes = {
            "POSITION": accessor([corner for face in faces for corner in face]),
            "NORMAL": accessor([normal(*face) for face in faces for _ in face]),
        }
        linear = [(channel / 255) ** 2.2 for channel in COLOURS[name]]
        surface = {"baseColorFactor": [*linear, 1], "metallicFactor": 0}
        gltf["materials"].append({"name": name, "pbrMetallicRoughness": surface})
        gltf["meshes"].append({"name": name, "primitives": [{"attributes": attributes, "material": index}]})
        gltf["nodes"].append({"name": name, "mesh": index})
    gltf.update(asset={"version": "2.0"}, buffers=[{"byteLength": len(data)}], scene=0)
    gltf.update(scenes=[{"nodes": list(range(len(triangles)))}])

    text = json.dumps(gltf).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(data), b"BIN") + data
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


build()
Path(__file__).with_suffix(".glb").write_bytes(glb())
