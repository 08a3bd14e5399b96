async function draw(figure) {
  const spec = JSON.parse(figure.querySelector("script").textContent);
  const { view } = await vegaEmbed(figure.querySelector(".chart"), spec, { actions: false, renderer: "svg" });
  return view;
}

async function start(section) {
  const views = await Promise.all([...section.querySelectorAll("figure")].map(draw));
  const slider = section.querySelector("input[type=range]");
  slider?.addEventListener("input", () => {
    const [value, caption] = JSON.parse(slider.dataset.stops)[slider.value];
    section.querySelector("output").textContent = caption;
    for (const view of views) view.signal(slider.dataset.signal, value).runAsync();
  });
}

Promise.all([...document.querySelectorAll("section")].map(start)).then(() => {
  document.body.dataset.drawn = "true";
});
