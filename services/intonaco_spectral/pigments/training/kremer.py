"""The family of each Kremer product in NTNU's set, model-labelled from its name.

Mixtures, imitations and products of unclear make-up are left out.
"""

_PRODUCTS = {
    "carbon black": "12000 12015 12020 12040",
    "Mars black": "48804",
    "yellow ochre": "11272 11520 11530 11540 11572 116421 17000 17050 40010 40012 40013 40030 "
    "40040 40050 40060 40070 40130 40195 40200 40214 40220 40231 40260 40280 40301 40310 40320 "
    "40392 40400 40404 40410 48000 48020 48040 48050 52200",
    "red ochre": "11274 11300 11350 11550 11574 11576 11585 116431 116441 40020 40090 40430 "
    "40440 40470 40490 40503 40510 40542 40545 41550 41600 48060 48100 48120 48150 48200 48220 "
    "48250 48289 48600 48651 48700 48710 48750 52350 52400",
    "umber": "11630 40241 40610 40611 40612 40623 40630 40660 40700 40710 40720 40723 40730",
    "green earth": "11000 11100 111111 11250 17400 17410 40800 40810 40821 40830",
    "Van Dyke brown": "12100 12400 41000 41050",
    "vermilion": "10620 10625 42000",
    "red lead": "42500",
    "realgar": "10800",
    "cadmium red": "21080 21090 21100 21110 21120 21130 21140",
    "red lake": "23600 23610 37202 372057 372141 37218 42100",
    "quinacridone": "23153 23401 23402 23480 23710 23720",
    "pyrrole red": "23168 23178 23179 23180 23181 23182 23184 26310",
    "naphthol red": "23202 23250 23290 23291 23293 23950 26308",
    "perylene red": "23500 23502 23504",
    "cadmium yellow": "21010 21020 21030 21040 21060",
    "Naples yellow": "10130 43125 43130",
    "orpiment": "10700",
    "cobalt yellow": "43500",
    "Hansa yellow": "23300 23310 23650 23850 55100 55125 55140",
    "nickel titanate yellow": "43200 43210",
    "bismuth yellow": "43910 43915 43918 43920",
    "malachite": "10310 10345 103601 103701 44400",
    "verdigris": "44450",
    "viridian": "44250",
    "chromium oxide green": "44204",
    "cobalt green": "44100 44110 44151",
    "phthalo green": "23000 23010",
    "azurite": "10180 10184 10200 10206 10210",
    "ultramarine": "10500 10530 10550 45000 45010 45020 45030 45040 45080",
    "smalt": "10010",
    "Egyptian blue": "10060",
    "cobalt blue": "45700 45701 45702 45710 457141 45720",
    "cerulean blue": "45730 45740 45750 45760",
    "Prussian blue": "45202",
    "indigo": "36000 36003 36009",
    "phthalo blue": "23050 23060 23070 23080",
    "indanthrone blue": "23100",
    "cobalt violet": "45800 45810 45820",
    "manganese violet": "45350",
    "ultramarine violet": "42601 42605 45100 45110 45120",
    "dioxazine violet": "23451",
    # Pigments of no family here, which teach the model what "unknown" looks like.
    "": "10064 10071 10074 10150 10154 103901 104000 11150 23200 23230 23330 23340 23350 23370 "
    "23540 23570 23660 23670 23700 23750 23800 24000 42300 43230 43300 43340 43600 43870 44190 "
    "45364 45400 56050 56150 56200 56250 56300 56350 56400 56450",
}
FAMILY_OF = {number: family for family, numbers in _PRODUCTS.items() for number in numbers.split()}
