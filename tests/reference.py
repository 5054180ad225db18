"""The networks in plain NumPy: one example at a time, no padding, no batching, float64.

The tests hold torch and ONNX Runtime to these equations. `w` is one network's weights, by name.
"""

import numpy as np

from seqling.ids import END
from seqling.modelfile.layout import BIDIRECTIONAL_CONTEXT


def sigmoid(x):
    """Return the logistic function of `x`, in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(x / 2)


def softmax(x):
    """Return the probabilities for the scores `x`."""
    unnormalised = np.exp(x - x.max())
    return unnormalised / unnormalised.sum()


def zero_state(hidden):
    """Return an LSTM's h and c before it has read anything."""
    return np.zeros(hidden), np.zeros(hidden)


def lstm_cell(w, name, x, state):
    """Return an LSTM's h and c after it reads `x`."""
    h, c = state
    i, f, g, o = np.split(w[f"{name}.input"] @ x + w[f"{name}.hidden"] @ h + w[f"{name}.bias"], 4)
    c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
    return sigmoid(o) * np.tanh(c), c


def lstm(w, name, inputs):
    """Return an LSTM's outputs [T, H] and its final state."""
    h, c = zero_state(w[f"{name}.hidden"].shape[1])
    outputs = []
    for x in inputs:
        h, c = lstm_cell(w, name, x, (h, c))
        outputs.append(h)
    return np.array(outputs), (h, c)


def bilstm(w, name, layers, inputs):
    """Return the top layer's outputs, and the final states: forward, backward, forward..."""
    final_states = []
    for layer in range(layers):
        forward, forward_final = lstm(w, f"{name}.{layer}.forward", inputs)
        backward, backward_final = lstm(w, f"{name}.{layer}.backward", inputs[::-1])
        inputs = np.hstack([forward, backward[::-1]])
        final_states += [forward_final, backward_final]
    return inputs, final_states


def concat_directions(final_states):
    """Return the top BiLSTM layer's final h and c, each with both directions."""
    (forward_h, forward_c), (backward_h, backward_c) = final_states[-2:]
    return np.concatenate([forward_h, backward_h]), np.concatenate([forward_c, backward_c])


def output_log_probs(layout, w, features):
    """Return the log-probability of every target id."""
    if layout.network.tied_output:
        table = w[layout.target_embedding][: layout.target_size]
        logits = table @ (w["output.projection"] @ features) + w["output.bias"]
    else:
        logits = w["output.weight"] @ features + w["output.bias"]
    shifted = logits - logits.max()
    return shifted - np.log(np.exp(shifted).sum())


def bridge(network, w, final_states):
    """Return each decoder layer's first state, from the encoder's final ones."""
    if network.bridge == "interleaved":
        return final_states
    if network.bridge == "joined":
        h, c = concat_directions(final_states)
        if "bridge.h" in w:
            h = w["bridge.h"] @ h
            c = w["bridge.c"] @ c
        return [(h, c)] * network.layers
    return [zero_state(network.hidden)] * network.layers


def dot_scores(memory, query):
    """Return the scaled dot product of `query` with each source position."""
    return memory @ query * 4 / np.sqrt(len(query))


def centres(w, side, states):
    """Lay symbols end to end, each as wide as its state says, and return their centres."""
    widths = [2 * sigmoid(w[f"pace.{side}.weight"] @ x + w[f"pace.{side}.bias"][0]) for x in states]
    return np.array([sum(widths[:i]) + width / 2 for i, width in enumerate(widths)])


def monotonic_penalties(w, memory, queries):
    """Return what the last of `queries` pays for its distance from each source position."""
    gaps = centres(w, "source", memory) - centres(w, "target", queries)[-1]
    return np.exp(w["pace.pull"]) * np.log(1 + gaps**2)


def additive_scores(w, memory, query):
    """Return Bahdanau's score of each source position, with a normalised vector v."""
    v = w["attention.gain"] * w["attention.direction"] / np.linalg.norm(w["attention.direction"])
    keys = memory @ w["attention.key"].T
    return np.tanh(keys + w["attention.query"] @ query + w["attention.bias"]) @ v


def seq2seq(layout, w, source, target):
    """Return an encoder-decoder's log-probability of each id of `target`, and of END."""
    network = layout.network
    attention = network.attention
    tags = [token for token in source if token in layout.tags]
    source = [token for token in source if token not in layout.tags]
    embedded = w["source.embedding"][[*source, END]]
    encoded, final_states = bilstm(w, "encoder", network.encoder_layers, embedded)
    states = bridge(network, w, final_states)
    memory = None if attention == "none" else encoded @ w["attention.memory"].T
    context = np.zeros(0 if attention == "none" else network.hidden)
    # Dot attention takes its query from the first layer, so only the second can read its context.
    is_dot = attention in ("dot", "monotonic")
    layer_with_context = 1 if is_dot else 0

    queries = []
    log_probs = []
    for position, (previous, token) in enumerate(zip([END, *target], [*target, END], strict=True)):
        if attention == "aligned":
            context = memory[min(position, len(source))]
        if attention == "stepping":
            advances = sum(action % 2 for action in target[:position])
            context = memory[min(advances, len(source))]
            for tag in tags:
                context = context + w["attention.tags"] @ w["source.embedding"][tag]
        x = w[layout.target_embedding][previous]
        for layer in range(network.layers):
            if layer == layer_with_context:
                x = np.concatenate([x, context])
            states[layer] = lstm_cell(w, f"decoder.{layer}", x, states[layer])
            x, _ = states[layer]
            if is_dot and layer == 0:
                queries.append(x)
                scores = dot_scores(memory, x)
                if attention == "monotonic":
                    scores -= monotonic_penalties(w, memory, queries)
                context = softmax(scores) @ memory
        if attention == "additive":
            context = softmax(additive_scores(w, memory, x)) @ memory
        log_probs.append(output_log_probs(layout, w, np.concatenate([x, context]))[token])
    return log_probs


def language(layout, w, target):
    """Return a language model's log-probability of each id of `target`, and of END."""
    network = layout.network
    log_probs = []
    for position, token in enumerate([*target, END]):
        inputs = w["target.embedding"][[END, *target[:position]]]
        if network.bidirectional:
            _, final_states = bilstm(w, "lstm", network.layers, inputs[-BIDIRECTIONAL_CONTEXT:])
            features, _ = concat_directions(final_states)
        else:
            for layer in range(network.layers):
                outputs, _ = lstm(w, f"lstm.{layer}", inputs)
                inputs = inputs + outputs if network.residual and layer > 0 else outputs
            features = inputs[-1]
        log_probs.append(output_log_probs(layout, w, features)[token])
    return log_probs


def tagger_logits(layout, w, features):
    """Return a tagger's logits [T, V] for a sentence whose words have these feature ids."""
    words = w["source.embedding"][features].sum(axis=1)
    states, _ = bilstm(w, "encoder", layout.network.layers, words)
    head = np.maximum(np.hstack([states, words]) @ w["head.input"].T + w["head.bias"], 0)
    return head @ w["output.weight"].T + w["output.bias"]


def token_log_probs(contents, source, target):
    """Return the ensemble's log-probability of each id of `target`, and of the END after them."""
    by_member = []
    for member in contents.members:
        w = {name: weight.astype(np.float64) for name, weight in member.items()}
        if contents.source_symbols:
            by_member.append(seq2seq(contents.layout, w, source, target))
        else:
            by_member.append(language(contents.layout, w, target))
    return np.logaddexp.reduce(by_member, axis=0) - np.log(len(by_member))
