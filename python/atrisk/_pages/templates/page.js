async function draw(figure) {
  const spec = JSON.parse(figure.querySelector("script").textContent);
  const options = { actions: false, renderer: "svg", tooltip: false };
  const { view } = await vegaEmbed(figure.querySelector(".chart"), spec, options);
  const frame = figure.querySelector(".frame");
  for (const type of ["pointermove", "pointerdown"]) {
    frame.addEventListener(type, (event) => point(figure, view, event));
  }
  // A finger leaves as soon as it lifts, so its figures stay until the next tap elsewhere.
  frame.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && hide(figure));
  document.addEventListener("pointerdown", (event) => frame.contains(event.target) || hide(figure));
  return view;
}

function hide(figure) {
  for (const part of figure.querySelectorAll(".tip, .cursor")) part.hidden = true;
}

// Shows the row of the chart's table that lies nearest to the pointer.
function point(figure, view, event) {
  const axis = figure.dataset.axis;
  const scale = view.scale(axis);
  const toScreen = figure.querySelector(".chart svg > g").getScreenCTM();
  const pixel = (row) => {
    const at = scale(JSON.parse(row.dataset.place)) + (scale.bandwidth?.() ?? 0) / 2;
    return new DOMPoint(at, at).matrixTransform(toScreen)[axis];
  };
  const distance = (row) => Math.abs(pixel(row) - event[axis]);
  const [row] = [...figure.querySelectorAll("tr[data-place]:not([hidden])")].sort((a, b) => distance(a) - distance(b));
  if (!row) return;

  const entries = [...figure.querySelectorAll(".legend li")];
  const [frame, cursor, tip] = figure.querySelectorAll(".frame, .cursor, .tip");
  tip.replaceChildren(...[...figure.querySelectorAll("thead th")].flatMap((heading, column) => {
    const [name, value] = ["dt", "dd"].map((tag) => document.createElement(tag));
    const entry = entries.find((each) => each.textContent === heading.textContent);
    name.append(entry?.firstChild.cloneNode(true) ?? "", heading.textContent);
    value.append(row.cells[column].textContent);
    return [name, value];
  }));
  const box = frame.getBoundingClientRect();
  tip.hidden = false;
  tip.classList.toggle("left", event.x > box.x + box.width / 2);
  cursor.hidden = axis !== "x";
  cursor.style.left = `${pixel(row) - box.x}px`;
}

async function start(section) {
  const views = await Promise.all([...section.querySelectorAll("figure")].map(draw));
  const slider = section.querySelector("input[type=range]");
  if (!slider) return;
  const move = () => {
    const [value, caption] = JSON.parse(slider.dataset.stops)[slider.value];
    section.querySelector("output").textContent = caption;
    for (const row of section.querySelectorAll("tr[data-stop]")) row.hidden = Number(row.dataset.stop) !== value;
    return Promise.all(views.map((view) => view.signal(slider.dataset.signal, value).runAsync()));
  };
  slider.addEventListener("input", move);
  await move();
}

Promise.all([...document.querySelectorAll("section")].map(start)).then(() => {
  document.body.dataset.drawn = "true";
});
