def score(profile, items, context):
    return [len(context.catalogue.title(item, "en")) + context.rng.random() for item in items]
