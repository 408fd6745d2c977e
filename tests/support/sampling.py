"""A model's replies in the order of their requests."""


def sampled(model, requests, decoding):
    replies = {at: one for ended in model.sample(requests, decoding) for at, one in ended.items()}
    return [replies[at] for at in range(len(requests))]
