// What the four views share. Users' text reaches the page only as text nodes.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export async function post(path, body, signal) {
  const headers = { "content-type": "application/json" };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body), signal });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export async function ask(path, body, signal) {
  return (await post(path, body, signal)).json();
}

let current = new AbortController();

export function cancel() {
  current.abort();
  current = new AbortController();
}

// Starting one piece of work cancels the last, so that a late answer never covers a newer one.
export async function latest(work) {
  cancel();
  const { signal } = current;
  const problem = document.querySelector("#problem");
  problem.textContent = "";
  try {
    await work(signal);
  } catch (error) {
    if (signal.aborted) return;
    problem.textContent = error instanceof TypeError ? "The server does not answer." : error.message;
  }
}

export function onSubmit(form, work) {
  // The Enter that confirms an input method's choice must not also send the form.
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.isComposing || event.keyCode === 229)) event.preventDefault();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    latest(work);
  });
}

// List a prediction's outputs, and call `show` for the first and for any that is picked later.
export async function offer(view, prediction, show, signal) {
  const unknown = prediction.unknown.join(" ");
  view.querySelector(".notice").textContent = unknown && `Never seen in training: ${unknown}`;
  const pick = (index, signal) => {
    buttons.forEach((button, own) => button.setAttribute("aria-pressed", own === index));
    return show(prediction.outputs[index].text, signal);
  };
  const buttons = prediction.outputs.map((output, index) =>
    element(
      "button",
      { type: "button", onclick: () => latest((signal) => pick(index, signal)) },
      element("span", { dir: "auto" }, output.text),
      element("small", { title: "log-probability" }, (output.truncated ? "cut short · " : "") + output.log_prob.toFixed(2)),
    ),
  );
  view.querySelector(".choices").replaceChildren(...buttons.map((button) => element("li", {}, button)));
  if (!buttons.length) return;
  await pick(0, signal);
  view.querySelector(".answers").hidden = false;
}

export function hideAnswers(view) {
  view.querySelectorAll("section").forEach((section) => (section.hidden = true));
  view.querySelector(".notice").textContent = "";
}
