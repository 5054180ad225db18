import { cancel, element, find, onSubmit } from "./common.js";

/** @import { Served } from "./served.js" */

/** @param {HTMLElement} view @param {Served} model */
export default function chars(view, model) {
  const [form, written, hasItems] = [
    find(view, "form"),
    find(view, ".written"),
    model.read_as === "items",
  ];
  let running = 0;
  find(view, ".tick").hidden = !hasItems;
  form.temperature.addEventListener(
    "input",
    () => (find(form, "output").value = form.temperature.value),
  );
  form.stop.addEventListener("click", cancel);

  onSubmit(form, async (signal) => {
    const [prompt, temperature] = [form.prompt.value, Number(form.temperature.value)];
    const items = {
      count: temperature ? 20 : 1,
      allow_copies: form.copies.checked || !temperature,
    };
    written.replaceChildren();
    form.stop.disabled = !++running;
    try {
      let last = -1;
      for await (const { index, text } of model.stream(
        prompt,
        { temperature, ...(hasItems ? items : { length: 1000 }) },
        signal,
      )) {
        if (index !== last) written.append(last < 0 ? "" : "\n", element("b", {}, prompt));
        written.append(text);
        last = index;
      }
    } finally {
      form.stop.disabled = !--running;
    }
  });
}
