"""Both networks in plain NumPy: one example at a time, no padding, no batching, float64."""

import numpy as np

from seqling.ids import END
from seqling.modelfile.layout import BIDIRECTIONAL_CONTEXT


def sigmoid(x):
    return 0.5 + 0.5 * np.tanh(x / 2)


def softmax(x):
    shares = np.exp(x - x.max())
    return shares / shares.sum()


def cell(w, name, x, state):
    h, c = state
    i, f, g, o = np.split(w[f"{name}.input"] @ x + w[f"{name}.hidden"] @ h + w[f"{name}.bias"], 4)
    c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
    return sigmoid(o) * np.tanh(c), c


def lstm(w, name, xs):
    states = [(np.zeros(w[f"{name}.hidden"].shape[1]),) * 2]
    for x in xs:
        states.append(cell(w, name, x, states[-1]))
    return [h for h, _ in states[1:]], states[-1]


def bilstm(w, name, layers, xs):
    """Return the top layer's outputs, and the final states: forward, backward, forward..."""
    finals = []
    for layer in range(layers):
        forward, forward_final = lstm(w, f"{name}.{layer}.forward", xs)
        backward, backward_final = lstm(w, f"{name}.{layer}.backward", xs[::-1])
        xs = [np.concatenate(both) for both in zip(forward, backward[::-1], strict=True)]
        finals += [forward_final, backward_final]
    return np.array(xs), finals


def output(layout, w, features):
    if layout.network.tied_output:
        table = w[layout.target_embedding][: layout.target_size]
        logits = table @ (w["output.projection"] @ features) + w["output.bias"]
    else:
        logits = w["output.weight"] @ features + w["output.bias"]
    return logits - logits.max() - np.log(np.exp(logits - logits.max()).sum())


def middles(w, side, xs):
    widths = [2 * sigmoid(w[f"pace.{side}.weight"] @ x + w[f"pace.{side}.bias"][0]) for x in xs]
    return np.array([sum(widths[:n]) + width / 2 for n, width in enumerate(widths)])


def seq2seq(layout, w, source, target):
    net = layout.network
    tags = [token for token in source if token in layout.tags]
    source = [token for token in source if token not in layout.tags]
    embedded = w["source.embedding"][[*source, END]]
    encoded, finals = bilstm(w, "encoder", net.encoder_layers, embedded)
    states = [(np.zeros(net.hidden),) * 2] * net.layers
    if net.bridge == "interleaved":
        states = finals
    if net.bridge == "joined":
        h, c = (np.concatenate(both) for both in zip(*finals[-2:], strict=True))
        states = [
            (w["bridge.h"] @ h, w["bridge.c"] @ c) if "bridge.h" in w else (h, c)
        ] * net.layers
    memory = encoded @ w["attention.memory"].T if net.attention != "none" else None
    context, found = np.zeros(0 if net.attention == "none" else net.hidden), []
    queries = []
    for position, (previous, wanted) in enumerate(zip([END, *target], [*target, END], strict=True)):
        x = w[layout.target_embedding][previous]
        if net.attention == "aligned":
            context = memory[min(position, len(source))]
        if net.attention == "stepping":
            context = memory[min(sum(action % 2 for action in target[:position]), len(source))]
            for tag in tags:
                context = context + w["attention.tags"] @ w["source.embedding"][tag]
        for layer in range(net.layers):
            if layer == (1 if net.attention in ("dot", "monotonic") else 0):
                x = np.concatenate([x, context])
            states[layer] = cell(w, f"decoder.{layer}", x, states[layer])
            x = states[layer][0]
            if net.attention == "dot" and layer == 0:
                context = softmax(memory @ x * 4 / np.sqrt(net.hidden)) @ memory
            if net.attention == "monotonic" and layer == 0:
                queries.append(x)
                gaps = middles(w, "source", memory) - middles(w, "target", queries)[-1]
                cost = np.exp(w["pace.pull"]) * np.log(1 + gaps**2)
                context = softmax(memory @ x * 4 / np.sqrt(net.hidden) - cost) @ memory
        if net.attention == "additive":
            v = (
                w["attention.gain"]
                * w["attention.direction"]
                / np.linalg.norm(w["attention.direction"])
            )
            sums = memory @ w["attention.key"].T + w["attention.query"] @ x + w["attention.bias"]
            context = softmax(np.tanh(sums) @ v) @ memory
        found.append(output(layout, w, np.concatenate([x, context]))[wanted])
    return found


def language(layout, w, _source, target):
    net, found = layout.network, []
    for position, wanted in enumerate([*target, END]):
        xs = w["target.embedding"][[END, *target[:position]]]
        if net.bidirectional:
            _, finals = bilstm(w, "lstm", net.layers, xs[-BIDIRECTIONAL_CONTEXT:])
            features = np.concatenate([finals[-2][0], finals[-1][0]])
        else:
            for layer in range(net.layers):
                ys = np.array(lstm(w, f"lstm.{layer}", xs)[0])
                xs = xs + ys if net.residual and layer else ys
            features = xs[-1]
        found.append(output(layout, w, features)[wanted])
    return found


def token_log_probs(contents, source, target):
    """The log-probability of each id of `target`, and of the END after them."""
    network = seq2seq if contents.source_symbols else language
    each = [
        network(
            contents.layout, {n: w.astype(np.float64) for n, w in member.items()}, source, target
        )
        for member in contents.members
    ]
    return np.logaddexp.reduce(each, axis=0) - np.log(len(each))
