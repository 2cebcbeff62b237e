"""Prints each item's totals as a Markdown table. Usage: totals.py SALES.csv"""

import csv
import sys
from collections import Counter, defaultdict
from decimal import Decimal

if len(sys.argv) != 2:
    sys.exit(__doc__)

items = defaultdict(Counter)
with open(sys.argv[1], newline="", encoding="utf-8-sig") as file:
    for row in csv.DictReader(file):
        baked, sold = int(row["baked"]), int(row["sold"])
        item = items[row["item"]]
        item["baked"] += baked
        item["sold"] += sold
        item["revenue"] += sold * Decimal(row["price"])
        item["sold_out"] += 0 < baked == sold

print("| Item | Sold | Revenue | Unsold | Days sold out |")
print("| --- | --- | --- | --- | --- |")
for name, item in sorted(items.items(), key=lambda pair: -pair[1]["revenue"]):
    unsold = 1 - item["sold"] / item["baked"] if item["baked"] else 0
    print(f"| {name} | {item['sold']} | ${item['revenue']:.2f} | {unsold:.0%} | {item['sold_out']} |")
print(f"\nRevenue: ${sum(item['revenue'] for item in items.values()):.2f}")
