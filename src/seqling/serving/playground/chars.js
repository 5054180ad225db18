import { cancel, element, onSubmit, post } from "./common.js";

async function* jsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

export default function chars(view, { name: model, read_as: readAs }) {
  const form = view.querySelector("form");
  const written = view.querySelector(".written");
  let running = 0;
  form.temperature.addEventListener("input", () => (form.querySelector("output").value = form.temperature.value));
  form.stop.addEventListener("click", cancel);

  onSubmit(form, async (signal) => {
    const prompt = form.prompt.value;
    const temperature = Number(form.temperature.value);
    const size = readAs === "items" ? { count: temperature ? 20 : 1, allow_copies: !temperature } : { length: 1000 };
    written.replaceChildren();
    form.stop.disabled = !++running;
    try {
      let last = -1;
      for await (const line of jsonLines(await post("generate", { model, prompt, temperature, ...size }, signal))) {
        if (line.error) throw new Error(line.error);
        if (line.done) break;
        if (line.index !== last) written.append(last < 0 ? "" : "\n", element("b", {}, prompt));
        written.append(line.text);
        last = line.index;
      }
    } finally {
      form.stop.disabled = !--running;
    }
  });
}
