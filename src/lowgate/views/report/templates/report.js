function draw(element) {
  const { data, layout } = JSON.parse(element.firstElementChild.textContent);
  Plotly.newPlot(element, data, layout, { responsive: true, displayModeBar: false, scrollZoom: false });
}

for (const chart of document.querySelectorAll(".chart")) {
  draw(chart);
  // A 3-D view would take the wheel for itself, and the page would stop scrolling.
  chart.addEventListener("wheel", (event) => event.stopPropagation(), { capture: true });
}

for (const heading of document.querySelectorAll("h2")) {
  heading.id = heading.textContent.toLowerCase().replaceAll(" ", "-");
  const link = { href: `#${heading.id}`, textContent: heading.textContent };
  document.querySelector("nav").append(Object.assign(document.createElement("a"), link));
}

// Each trace carries its pilot's number as `meta`.
for (const box of document.querySelectorAll(".switches input")) {
  box.addEventListener("change", () => {
    for (const chart of document.querySelectorAll(".chart")) {
      const own = chart.data.flatMap((trace, index) => (trace.meta?.pilot == box.value ? [index] : []));
      if (own.length) Plotly.restyle(chart, { visible: box.checked }, own);
    }
  });
}

// One clock moves every film, so that pilots can be compared at the same moment of a flight.
const slider = document.querySelector(".scrubber input");
if (slider) {
  const films = [...document.querySelectorAll("video")];
  const [button, clock] = document.querySelectorAll(".scrubber button, .scrubber output");
  const show = (seconds) => {
    slider.value = seconds;
    clock.value = `${Number(slider.value).toFixed(1)} s`;
  };
  const seek = () => films.forEach((film) => (film.currentTime = slider.value));
  const pause = () => {
    films.forEach((film) => film.pause());
    button.textContent = "Play";
  };
  slider.addEventListener("input", () => {
    pause();
    seek();
    show(slider.value);
  });
  button.addEventListener("click", () => {
    if (button.textContent === "Pause") return pause();
    if (slider.value === slider.max) show(0);
    seek();
    // A pause may overtake a play, which then rejects harmlessly.
    films.filter((film) => slider.value < film.duration).forEach((film) => film.play().catch(() => {}));
    button.textContent = "Pause";
  });
  for (const film of films) {
    film.addEventListener("timeupdate", () => {
      if (!film.paused) show(film.currentTime);
    });
    film.addEventListener("ended", () => films.every((each) => each.paused) && pause());
  }
}
