"""Small pages that are costly to parse."""

REOPENING = "<p>" + "".join(f"<b/a={number}></x>" for number in range(3000)) + "<p>x</p>" * 7000
# Shallow enough for libxml2, which leaves it to lexbor.
LEFT_OPEN = "</html>" + REOPENING.partition("<b/a=1500>")[0] + "<p>x</p>" * 14_000
