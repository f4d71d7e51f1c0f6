// Each chart is a function from its data to a Chart.js configuration, in the colours that the page has at the time.
const charts = (() => {
  const MAX_DOTS = 1500;
  const MAX_LABELLED_POINTS = 6;

  // Sizes that span more than this factor get a logarithmic axis.
  const WIDE = 20;

  const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  const line = (data, shade, more) => ({ data, showLine: true, borderColor: shade, borderWidth: 1.5, pointRadius: 0, pointHitRadius: 0, ...more });

  function axis(title, more) {
    return {
      ...more,
      title: { display: title !== "", text: title, color: colour("quiet") },
      border: { display: false },
      grid: { color: colour("line"), tickLength: 0, ...more.grid },
      ticks: { color: colour("quiet"), padding: 7, maxRotation: 0, maxTicksLimit: 7, ...more.ticks },
    };
  }

  // The stock ticks crowd toward the top of each decade.
  function logAxis(title, min, max, write, base = 10) {
    const decades = Math.log10(max / min);
    const steps = base === 2 ? [1] : decades > 2.5 ? [1] : decades > 0.9 ? [1, 2, 5] : [1, 1.5, 2, 3, 5, 7];
    const values = [];
    for (let power = base ** Math.floor(Math.log(min) / Math.log(base)); power <= max; power *= base) {
      values.push(...steps.map((step) => step * power).filter((value) => value >= min && value <= max));
    }
    const afterBuildTicks = (scale) => (scale.ticks = values.map((value) => ({ value })));
    return axis(title, { type: "logarithmic", min, max, afterBuildTicks, ticks: { callback: write, maxTicksLimit: 9 } });
  }

  // A point's `tip` is its tooltip. `place` gives the labels for a chart that has been laid out.
  function scatter(datasets, x, y, place = () => []) {
    let placed;
    const afterUpdate = () => (placed = undefined);
    const afterDatasetsDraw = (chart) => {
      const { ctx } = chart;
      ctx.save();
      Object.assign(ctx, { font: `11px ${getComputedStyle(document.body).fontFamily}`, textBaseline: "middle", lineJoin: "round" });
      for (const { text, shade, box, leader } of (placed ??= place(chart))) {
        if (leader) {
          Object.assign(ctx, { strokeStyle: shade, lineWidth: 0.6 });
          ctx.stroke(new Path2D(`M${leader.map((end) => `${end.x} ${end.y}`).join("L")}`));
        }
        Object.assign(ctx, { fillStyle: shade, strokeStyle: colour("card"), lineWidth: 3 });
        ctx.strokeText(text, box.left, (box.top + box.bottom) / 2);
        ctx.fillText(text, box.left, (box.top + box.bottom) / 2);
      }
      ctx.restore();
    };
    const tooltip = { displayColors: false, filter: (item) => item.raw.tip, callbacks: { title: () => "", label: (item) => item.raw.tip } };
    const entries = () => datasets.filter((each) => each.label).map((each) => (
      { text: each.label, strokeStyle: each.borderColor, lineDash: each.borderDash, lineWidth: 1.5, pointStyle: "line", fontColor: colour("quiet") }));
    const legend = { display: entries().length > 0, onClick: null, labels: { generateLabels: entries, usePointStyle: true, pointStyleWidth: 18, boxHeight: 8, padding: 8 } };
    return {
      type: "scatter",
      data: { datasets },
      plugins: [{ afterUpdate, afterDatasetsDraw }],
      options: { animation: false, maintainAspectRatio: false, scales: { x, y }, plugins: { legend, tooltip } },
    };
  }

  function drawRoof({ label, rate, arithmetic }, from, to) {
    const [shade, borderDash] = { "L2 cache": ["second", [2, 3]], "L3 cache": ["second", [6, 3]], memory: ["second", []] }[label] ?? ["text", []];
    return line([from, to], colour(shade), { borderDash, label: `${label} ${units.digits(rate)} ${arithmetic ? "GFLOP/s" : "GB/s"}` });
  }

  // Rate against operations a byte. With no arithmetic, it is bandwidth against size.
  function roofline({ computes, points, roofs }) {
    const unit = computes ? "GFLOP/s" : "GB/s";
    const winners = points.map((point) => {
      const y = (computes ? point.operations : point.bytes) / point.time;
      const tip = [point.label, `${units.digits(y)} ${unit}, ${Math.round(100 * point.share)}% of ${point.roof}`];
      return { x: computes ? point.operations / point.bytes : point.bytes, y, tip };
    });
    const defaults = points.flatMap(({ gain, label }, index) => {
      const { x, y } = winners[index];
      return gain === null ? [] : [{ x, y: y / gain, tip: [label, `default: ${units.digits(y / gain)} ${unit}`] }];
    });
    const flat = roofs.filter((roof) => roof.arithmetic === computes);
    const sloped = computes ? roofs.filter((roof) => !roof.arithmetic) : [];
    const peak = Math.max(...flat.map((roof) => roof.rate));
    const xs = [...winners.map((point) => point.x), ...sloped.map((roof) => peak / roof.rate)];
    const left = Math.min(...xs) / 6;
    const right = Math.max(...xs) * 6;
    const ys = [...winners, ...defaults].map((point) => point.y).concat(flat.map((roof) => roof.rate), sloped.map((roof) => 2 * left * roof.rate));
    const bottom = Math.min(...ys) / 2.5;
    const ridge = computes ? peak / Math.max(...sloped.map((roof) => roof.rate)) : left;

    const datasets = [
      { data: winners, pointRadius: 5, pointHoverRadius: 7, backgroundColor: colour("accent"), borderColor: colour("card") },
      { data: defaults, pointRadius: 4, pointHoverRadius: 6, backgroundColor: colour("card"), borderColor: colour("quiet") },
      ...flat.map((roof) => drawRoof(roof, { x: ridge, y: roof.rate }, { x: right, y: roof.rate })),
      ...sloped.map((roof) => drawRoof(roof, { x: left, y: left * roof.rate }, { x: peak / roof.rate, y: peak })),
    ];
    const names = points.length > MAX_LABELLED_POINTS ? [] : points.map((point) => point.label);
    const place = (chart) => labels.besidePoints(chart, names).map((label) => ({ ...label, shade: colour("accent") }));
    const x = computes ? logAxis("Operations per byte", left, right, units.plain) : logAxis("Size of the buffers", left, right, units.bytes, 2);
    return scatter(datasets, x, logAxis(unit, bottom, Math.max(...ys) * 3, units.plain), place);
  }

  function progress({ score, result }) {
    const stride = Math.ceil(score.length / MAX_DOTS);
    const long = stride > 1;
    const [steps, dots, rejections] = [[], [], []];
    let best = Infinity;
    score.forEach((y, index) => {
      const point = () => ({ x: index + 1, y, tip: `trial ${units.count(index + 1)}: ${y === null ? result.texts[result.rows[index]] : units.time(y)}` });
      if (y !== null && y < best) {
        best = y;
        steps.push(point());
      } else if (index % Math.ceil((stride * (index + 1)) / score.length) === 0) {
        (y === null ? rejections : dots).push(point());
      }
    });
    const times = [...steps, ...dots].map((point) => point.y);
    const [least, most] = times.length > 0 ? [best, Math.max(...times)] : [1, 1];
    const wide = most > 3 * least;
    const margin = Math.max(0.1 * (most - least), 0.01 * least);
    const top = wide ? most * 1.3 : most + margin;
    const y = wide
      ? logAxis("", least / 1.2, top * 1.1, units.timeTick)
      : axis("", { display: times.length > 0, suggestedMin: least - margin, suggestedMax: top, ticks: { callback: units.timeTick } });
    const x = long ? logAxis("Trial (a sample is drawn)", 0.8, score.length * 1.1, units.count) : axis("Trial", { min: 0.5, max: score.length + 0.5, ticks: { precision: 0, includeBounds: false } });
    const last = steps.length > 0 ? [{ x: score.length, y: best }] : [];
    return scatter(
      [
        line([...steps, ...last], colour("accent"), { stepped: "before", borderWidth: 2 }),
        { data: steps, pointRadius: 3.5, borderWidth: 0, backgroundColor: colour("accent") },
        { data: dots, pointRadius: long ? 1.2 : 2.5, borderWidth: 0, backgroundColor: colour("faint") },
        { data: rejections.map((point) => ({ ...point, y: top })), pointStyle: "crossRot", pointRadius: long ? 2 : 4, borderColor: colour("bad"), borderWidth: 1.3 },
      ],
      x,
      y,
    );
  }

  // One histogram above another, on a shared axis of time.
  function finalists({ start, step, finalists: rows }) {
    const shades = { winner: colour("accent"), tie: colour("second") };
    const end = start + step * rows[0].bins.length;
    const datasets = rows.flatMap(({ status, median, samples, bins }, index) => {
      const shade = shades[status] ?? colour("faint");
      const floor = rows.length - 1 - index;
      const height = 0.82 / (Math.max(...bins) || 1);
      const outline = [...bins, 0].map((part, bin) => ({ x: start + bin * step, y: floor + part * height }));
      const tip = `median ${units.time(median)} of ${units.count(samples)} samples`;
      return [
        { data: median > end ? [] : [{ x: median, y: floor, tip }], pointStyle: "triangle", pointRadius: 4.5, pointHitRadius: 12, borderWidth: 0, backgroundColor: colour("text"), clip: false },
        line(outline, shade, { stepped: "before", borderWidth: 1, fill: { value: floor }, backgroundColor: `${shade}66` }),
      ];
    });
    const afterBuildTicks = (scale) => (scale.ticks = rows.map((_, floor) => ({ value: floor + 0.3 })));
    const name = (value) => {
      const index = rows.length - 1 - Math.floor(value);
      return `#${index + 1} ${rows[index].status}`;
    };
    const tails = ({ ctx, scales, chartArea }) => rows.flatMap(({ beyond }, index) => {
      const text = `${Math.round(100 * beyond)}% →`;
      const box = labels.box(chartArea.right - 4 - ctx.measureText(text).width, scales.y.getPixelForValue(rows.length - 1 - index) - 13, 0);
      return beyond < 0.005 ? [] : [{ text, box, shade: colour("quiet") }];
    });
    return scatter(
      datasets,
      axis("", { min: start, max: end, ticks: { callback: units.timeTick, includeBounds: false, maxTicksLimit: 6 } }),
      axis("", { min: -0.05, max: rows.length, afterBuildTicks, grid: { display: false }, ticks: { callback: name, maxTicksLimit: 20 } }),
      tails,
    );
  }

  const shadeOf = (variant) => colour(["accent", "second", "caution", "third", "quiet"][(variant - 1) % 5]);

  function timedSize(axes, variant, { at, time }) {
    return [axes.map(({ name }, index) => `${name}=${at[index]}`).join(" "), `#${variant}: ${units.time(time)}`];
  }

  // A box reaches half a step past its sizes, so that neighbours meet.
  function span({ min, max }, { step }) {
    return [min > 0 ? Math.max(min - step / 2, min / 1.2) : -step / 2, max + step / 2];
  }

  function sizeAxis(title, bounds) {
    const [min, max] = span(bounds, bounds);
    return min > 0 && max > WIDE * min
      ? logAxis(title, min, max, units.count, 2)
      : axis(title, { min, max, ticks: { precision: 0, includeBounds: false, callback: units.count } });
  }

  // A variant's number, at the top of each of its boxes that has room for it.
  function numbers(parts, area) {
    return (chart) => parts.flatMap((part) => {
      const { left, right, top, bottom } = area(chart, part);
      const text = `#${part.variant}`;
      const { width } = chart.ctx.measureText(text);
      const box = labels.box((left + right - width) / 2, Math.min(top + 12, (top + bottom) / 2), width);
      return right - left < width || bottom - top < 11 ? [] : [{ text, box, shade: shadeOf(part.variant) }];
    });
  }

  // Time against the ranged size, or against the product of several.
  function sizes({ axes, parts }) {
    const product = (values) => values.reduce((left, right) => left * right);
    const alone = axes.length === 1;
    const times = parts.flatMap((part) => part.points.map((point) => point.time));
    const [least, most] = [Math.min(...times), Math.max(...times)];
    const whole = alone ? axes[0] : { min: product(axes.map((each) => each.min)), max: 1.05 * product(axes.map((each) => each.max)), step: 1 };
    const x = sizeAxis(axes.map((each) => each.name).join(" × "), whole);
    const y = x.type && most > 3 * least
      ? logAxis("", least / 1.3, most * 1.8, units.timeTick)
      : axis("", { min: 0, max: most * 1.2, ticks: { callback: units.timeTick, includeBounds: false } });
    const curves = parts.map(({ variant, points }) => {
      const data = points.map((point) => ({ x: product(point.at), y: point.time, tip: timedSize(axes, variant, point) }));
      const dots = { showLine: alone, pointRadius: 2.5, pointHitRadius: 6, backgroundColor: shadeOf(variant) };
      return line(data.sort((one, other) => one.x - other.x), shadeOf(variant), dots);
    });
    if (!alone) {
      return scatter(curves, x, y);
    }
    const edges = parts.slice(1).map(({ box }) => span(box[0], whole)[0]);
    const dashes = edges.map((edge) => line([{ x: edge, y: y.min }, { x: edge, y: y.max }], colour("faint"), { borderDash: [4, 4], borderWidth: 1 }));
    return scatter([...curves, ...dashes], x, y, numbers(parts, ({ scales, chartArea }, { box }) => {
      const [left, right] = span(box[0], whole).map((end) => scales.x.getPixelForValue(end));
      return { ...chartArea, left, right };
    }));
  }

  // A map of two ranged sizes.
  function parts({ axes, parts: all }) {
    const spans = (part) => part.box.map((side, index) => span(side, axes[index]));
    const datasets = all.flatMap((part) => {
      const [[left, right], [bottom, top]] = spans(part);
      const shade = shadeOf(part.variant);
      const dots = part.points.map((point) => ({ x: point.at[0], y: point.at[1], tip: timedSize(axes, part.variant, point) }));
      const outline = [[left, bottom], [left, top], [right, top], [right, bottom], [left, bottom]].map(([x, y]) => ({ x, y }));
      return [
        { data: dots, pointRadius: 2, pointHitRadius: 6, borderWidth: 0, backgroundColor: shade, clip: false },
        line(outline, shade, { borderWidth: 1, fill: "shape", backgroundColor: `${shade}22` }),
      ];
    });
    return scatter(datasets, ...axes.map((each) => sizeAxis(each.name, each)), numbers(all, ({ scales }, part) => {
      const [[left, right], [bottom, top]] = spans(part).map((ends, index) => ends.map((end) => scales["xy"[index]].getPixelForValue(end)));
      return { left, right, top, bottom };
    }));
  }

  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  Chart.defaults.font.size = 11;
  return { roofline, progress, finalists, sizes, parts };
})();
