"""PDFs made for tests."""


def make_pdf(*pages):
    """Each page is a list of lines, or of pieces that are (x, y, text)."""
    kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for lines in pages:
        pieces = [(50, 700 - 14 * n, one) if isinstance(one, str) else one for n, one in enumerate(lines)]
        stream = "".join(f"BT /F 12 Tf {x} {y} Td ({text}) Tj ET " for x, y, text in pieces)
        page = (
            f"/Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources{font}/Contents {len(objects) + 2} 0 R"
        )
        objects += [f"<<{page}>>", f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream"]
    text, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<</Root 1 0 R/Size {len(objects) + 1}>>\nstartxref\n{len(text)}\n%%EOF"
    return (text + table + trailer).encode()
