// Shows one shape of each kernel at a time, and draws each chart and table as it comes near the screen.
(() => {
  const parsed = new Map();
  const drawn = new Set();

  function dataOf(element) {
    const script = element.querySelector("script") ?? element.closest(".shape, .range").querySelector(":scope > script");
    if (!parsed.has(script)) {
      parsed.set(script, JSON.parse(script.textContent));
    }
    return parsed.get(script);
  }

  function plot(element) {
    const canvas = element.querySelector("canvas");
    Chart.getChart(canvas)?.destroy();
    new Chart(canvas, charts[element.dataset.draw](dataOf(element)));
  }

  function draw(element) {
    if (drawn.has(element)) {
      return;
    }
    drawn.add(element);
    if (element.matches(".plot")) {
      plot(element);
    } else {
      candidateTable(element, dataOf(element));
    }
  }

  function show(shape) {
    for (const tab of shape.closest(".kernel-section").querySelectorAll(".tabs button")) {
      const own = document.getElementById(tab.getAttribute("aria-controls"));
      own.hidden = own !== shape;
      tab.ariaPressed = String(own === shape);
    }
  }

  function follow(hash) {
    const target = document.getElementById(hash.slice(1));
    if (target?.matches(".shape")) {
      show(target);
      target.scrollIntoView();
    }
  }

  function addCopier(block) {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "copier", textContent: "Copy" });
    button.addEventListener("click", async () => {
      try {
        await navigator.clipboard.writeText(block.textContent);
        button.textContent = "Copied";
      } catch {
        // A page that is served without TLS has no clipboard.
        getSelection().selectAllChildren(block);
        button.textContent = "Selected";
      }
      setTimeout(() => (button.textContent = "Copy"), 1500);
    });
    const frame = Object.assign(document.createElement("div"), { className: "copyable" });
    block.replaceWith(frame);
    frame.append(block, button);
  }

  const all = (selector) => [...document.querySelectorAll(selector)];
  const replot = () => all(".plot").filter((element) => drawn.has(element)).forEach(plot);

  all(".kernel-section").forEach((section) => show(section.querySelector(".shape")));
  all(".tabs button").forEach((tab) => tab.addEventListener("click", () => show(document.getElementById(tab.getAttribute("aria-controls")))));
  all(".winners a, .variants a").forEach((link) => link.addEventListener("click", () => follow(link.hash)));
  all("pre.copy").forEach(addCopier);
  addEventListener("hashchange", () => follow(location.hash));
  follow(location.hash);

  const observer = new IntersectionObserver(
    (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => draw(entry.target)),
    { rootMargin: "1200px" },
  );
  all("[data-draw]").forEach((element) => observer.observe(element));
  matchMedia("screen and (prefers-color-scheme: dark)").addEventListener("change", replot);
  addEventListener("beforeprint", () => all("[data-draw]").filter((element) => element.offsetParent).forEach(draw));
})();
