"""Small PDFs for tests."""

import textwrap


def pdf(title="", *paragraphs, pages=1):
    """Each page shows the title in large type, then the paragraphs."""
    lines = [(18, line) for line in textwrap.wrap(title, 45)]
    lines += [(10, line) for text in paragraphs for line in textwrap.wrap(text, 90)]
    shown = "".join(f"/F {size} Tf ({line}) Tj 0 -22 Td\n" for size, line in lines)
    stream = f"BT 50 750 Td\n{shown}ET"
    font = "<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
    page = (
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 3 0 R/Resources<</Font{font}>>>>"
    )
    kids = " ".join(f"{4 + number} 0 R" for number in range(pages))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {pages}>>",
        f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        *[page] * pages,
    ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode()
