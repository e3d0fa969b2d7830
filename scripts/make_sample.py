"""Rebuild data/sample/recipes.csv: made-up recipes, with false tags added as a crowd might.

python scripts/make_sample.py
"""

import csv
import random
from dataclasses import dataclass
from pathlib import Path

SAMPLE = Path(__file__).resolve().parent.parent / "data" / "sample" / "recipes.csv"
N_RECIPES = 800
TAGS = ("baked", "breakfast", "dessert", "meat", "quick", "seafood", "soup", "spicy", "vegetarian")
#: The chance that a recipe gets each tag that it should not have.
FALSE_TAG_RATE = 0.13
QUICK_MINUTES = 20

MAINS = {
    "meat": "chicken, beef, lamb, pork, turkey, duck, bacon, sausage",
    "seafood": "salmon, prawn, cod, crab, tuna, mussel, haddock, squid",
    "vegetarian": "mushroom, lentil, chickpea, tofu, pumpkin, spinach, aubergine, leek, bean",
    "sweet": "apple, chocolate, lemon, cherry, banana, almond, raspberry, pear, plum, coconut",
}
EXTRAS = {
    "savoury": "garlic, onion, parsley, thyme, tomato, lime, ginger, carrot, celery, basil, peas",
    "sweet": "vanilla, cinnamon, honey, walnuts, raisins, orange zest, cardamom, maple syrup",
    "hot": "chilli, harissa, cayenne, jalapeño, gochujang",
}
STYLES = ("", "", "", "", "classic", "rustic", "family", "weekend", "simple", "country")


@dataclass(frozen=True)
class Dish:
    name: str
    tags: tuple[str, ...]
    staples: str
    minutes: int
    calories: int
    equipment: str
    is_sweet: bool = False


DISHES = (
    Dish("soup", ("soup",), "stock, potato, bay leaf", 40, 260, "pot"),
    Dish("chowder", ("soup",), "stock, cream, sweetcorn", 45, 420, "pot"),
    Dish("broth", ("soup",), "stock, noodles, spring onion", 22, 210, "pot"),
    Dish("curry", (), "coconut milk, cumin, rice", 50, 610, "pot"),
    Dish("stir-fry", (), "soy sauce, sesame oil, noodles", 15, 480, "pan"),
    Dish("salad", (), "lettuce, olive oil, vinegar", 12, 310, "bowl"),
    Dish("tacos", (), "tortillas, avocado, coriander", 22, 520, "pan"),
    Dish("risotto", (), "rice, stock, butter", 38, 560, "pan"),
    Dish("pie", ("baked",), "pastry, butter, flour", 80, 690, "oven"),
    Dish("gratin", ("baked",), "cheese, cream, breadcrumbs", 60, 580, "oven"),
    Dish("omelette", ("breakfast",), "eggs, butter, chives", 10, 340, "pan"),
    Dish("hash", ("breakfast",), "potato, eggs, paprika", 26, 470, "pan"),
    Dish("cake", ("baked", "dessert"), "flour, sugar, eggs", 65, 450, "oven", True),
    Dish("tart", ("baked", "dessert"), "pastry, sugar, butter", 70, 410, "oven", True),
    Dish("mousse", ("dessert",), "cream, sugar, eggs", 18, 330, "bowl", True),
    Dish("porridge", ("breakfast",), "oats, milk, salt", 10, 290, "pot", True),
    Dish("muffins", ("baked", "breakfast"), "flour, yoghurt, oats", 35, 280, "oven", True),
)


def recipe(rng: random.Random) -> tuple[dict[str, str], set[str]]:
    """Return a recipe's cells and its true tags."""
    dish = rng.choice(DISHES)
    kind = "sweet" if dish.is_sweet else rng.choice(["meat", "seafood", "vegetarian"])
    main = rng.choice(MAINS[kind].split(", "))
    extras = rng.sample(EXTRAS["sweet" if dish.is_sweet else "savoury"].split(", "), 2)
    ingredients = [main, *rng.sample(dish.staples.split(", "), 2), *extras]
    tags = {*dish.tags, "vegetarian" if dish.is_sweet else kind}
    if not dish.is_sweet and rng.random() < (0.8 if dish.name in ("curry", "tacos") else 0.15):
        ingredients.append(rng.choice(EXTRAS["hot"].split(", ")))
        tags.add("spicy")
    minutes = 5 * max(1, round(dish.minutes * rng.lognormvariate(0, 0.25) / 5))
    if minutes <= QUICK_MINUTES:
        tags.add("quick")
    cells = {
        "name": f"{rng.choice(STYLES)} {main} {dish.name}".strip().capitalize(),
        "ingredients": ", ".join(ingredients),
        "minutes": str(minutes),
        "calories": "" if rng.random() < 0.06 else f"{dish.calories * rng.gauss(1, 0.15):.0f}",
        "equipment": dish.equipment,
    }
    return cells, tags


def recipes() -> list[tuple[dict[str, str], set[str]]]:
    """Return the rows of the sample, each with its true tags. A few are not tagged yet."""
    rng = random.Random(0)
    rows = []
    for number in range(1, N_RECIPES + 1):
        cells, truth = recipe(rng)
        given = sorted(truth | {tag for tag in TAGS if rng.random() < FALSE_TAG_RATE})
        rng.shuffle(given)
        tags = "" if rng.random() < 0.01 else ", ".join(given)
        rows.append(({"id": f"{number:05d}", **cells, "tags": tags}, truth))
    return rows


if __name__ == "__main__":
    table = [cells for cells, _ in recipes()]
    SAMPLE.parent.mkdir(exist_ok=True)
    with SAMPLE.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(table[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(table)
