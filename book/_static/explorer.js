// Chapter 2's explorable figure: move the environments' means, and see which symmetry is left.
// Means snap to a grid of quarters, so "on a line" is exact and within reach of a hand.
document.addEventListener("DOMContentLoaded", () => {
  const box = document.getElementById("explorer");
  if (!box) return;

  const means = [[-1, -0.5], [1.25, -0.5], [0.25, 1.5]];
  const colours = ["#E69F00", "#009E73", "#CC79A7"];
  const code = [0.6, 0.85];
  const words = {
    circle: "A circle is left: every rotation and mirror about the mean keeps the priors.",
    mirror: "A mirror is left: the means lie on one line.",
    nothing: "Nothing is left: the model is strongly identifiable.",
  };
  let count = 1;

  box.innerHTML = `
    <div role="group" aria-label="Number of environments">
      ${means.map((_, k) => `<button type="button">${k + 1} environment${k ? "s" : ""}</button>`).join("")}
    </div>
    <svg viewBox="-4 -4 8 8" role="group" aria-label="The latent plane">
      <path d="M-4 0H4M0 -4V4" stroke="#ccc" stroke-width="0.02"/>
      <text x="3.5" y="0.4" font-size="0.33">z₁</text><text x="0.12" y="-3.6" font-size="0.33">z₂</text>
      <g transform="scale(1 -1)">
        <g class="symmetry" fill="none" stroke="#0072B2" stroke-width="0.05"></g>
        <path d="M${code[0] - 0.2} ${code[1]}h0.4m-0.2 -0.2v0.4" stroke="black" stroke-width="0.04"/>
        ${colours.map((fill) => `<circle class="mean" r="0.24" fill="${fill}" tabindex="0" role="button"/>`).join("")}
      </g>
    </svg>
    <output aria-live="polite"></output>`;
  const handles = [...box.querySelectorAll(".mean")];
  const buttons = [...box.querySelectorAll("button")];

  const minus = (a, b) => [a[0] - b[0], a[1] - b[1]];
  const dot = ([x, y]) => `<circle cx="${x}" cy="${y}" r="0.1" fill="#0072B2"/>`;

  // The verdict and its drawing, from the rank of the differences between the means.
  function symmetry([first, ...others]) {
    const differences = others.map((mean) => minus(mean, first));
    const u = differences.find(([x, y]) => x || y);
    const arm = minus(code, first);
    if (!u) return ["circle", `<circle cx="${first[0]}" cy="${first[1]}" r="${Math.hypot(...arm)}"/>`];
    if (differences.some(([x, y]) => x * u[1] !== y * u[0])) return ["nothing", dot(code)];
    const along = (arm[0] * u[0] + arm[1] * u[1]) / (u[0] ** 2 + u[1] ** 2);
    const onLine = (t) => [first[0] + t * u[0], first[1] + t * u[1]];
    const twin = minus(onLine(2 * along), arm);
    const line = `<path d="M${onLine(-50)}L${onLine(50)}" stroke="#666" stroke-dasharray="0.15"/>`;
    return ["mirror", line + dot(code) + dot(twin)];
  }

  function draw() {
    const [verdict, picture] = symmetry(means.slice(0, count));
    box.dataset.verdict = verdict;
    box.querySelector(".symmetry").innerHTML = picture;
    box.querySelector("output").textContent = words[verdict];
    handles.forEach((handle, k) => {
      handle.style.display = k < count ? "" : "none";
      handle.setAttribute("cx", means[k][0]);
      handle.setAttribute("cy", means[k][1]);
      handle.setAttribute("aria-label", `Mean ${k + 1} at ${means[k].join(", ")}. Arrow keys move it.`);
      buttons[k].setAttribute("aria-pressed", k + 1 === count);
    });
  }

  function move(k, point) {
    means[k] = point.map((value) => Math.max(-3.5, Math.min(3.5, Math.round(4 * value) / 4)));
    draw();
  }

  handles.forEach((handle, k) => {
    buttons[k].addEventListener("click", () => {
      count = k + 1;
      draw();
    });
    handle.addEventListener("pointerdown", (event) => handle.setPointerCapture(event.pointerId));
    handle.addEventListener("pointermove", (event) => {
      if (!handle.hasPointerCapture(event.pointerId)) return;
      const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(handle.getScreenCTM().inverse());
      move(k, [x, y]);
    });
    handle.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] }[event.key];
      if (!step) return;
      event.preventDefault();
      event.stopPropagation(); // the theme turns the page on left and right
      move(k, means[k].map((value, axis) => value + step[axis] / 4));
    });
  });
  draw();
});
