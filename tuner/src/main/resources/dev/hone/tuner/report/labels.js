// Finds room for labels on a plot, in pixels.
const labels = (() => {
  const HEIGHT = 12;
  const MARGIN = 3;
  const STEP = 3;

  // A label that is further than this from its point, or nearer to another, is joined to it by a line.
  const NEAR = 14;

  const box = (left, middle, width) => ({ left, right: left + width, top: middle - HEIGHT / 2, bottom: middle + HEIGHT / 2 });
  const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
  const nearest = (area, { x, y }) => ({ x: clamp(x, area.left, area.right), y: clamp(y, area.top, area.bottom) });
  const distance = (one, other) => Math.hypot(one.x - other.x, one.y - other.y);
  const gap = (area, point) => distance(nearest(area, point), point);
  const overlap = (one, other) =>
    one.left < other.right + 2 * MARGIN && other.left < one.right + 2 * MARGIN && one.top < other.bottom + 1 && other.top < one.bottom + 1;

  // Whether a straight line enters an area: the parts of it that lie within the area's columns and its rows overlap.
  function crosses([from, to], area) {
    const within = (start, end, least, most) => [least - MARGIN, most + MARGIN].map((edge) => (edge - start) / (end - start || 1e-9));
    const spans = [within(from.x, to.x, area.left, area.right), within(from.y, to.y, area.top, area.bottom)];
    return Math.max(0, ...spans.map((span) => Math.min(...span))) <= Math.min(1, ...spans.map((span) => Math.max(...span)));
  }

  // Each text goes as near to its point in the first dataset as it can without touching a line, a point or another
  // label. One for which there is no room is left out.
  function besidePoints(chart, texts) {
    const { ctx, chartArea } = chart;
    const drawn = (isLine) => chart.data.datasets.flatMap((dataset, index) => (Boolean(dataset.showLine) === isLine ? [chart.getDatasetMeta(index).data] : []));
    const lines = drawn(true);
    const [own] = drawn(false);
    const points = drawn(false).flat();
    const placed = [];
    texts.forEach((text, index) => {
      const point = own[index];
      const width = ctx.measureText(text).width;
      let best = { cost: Infinity };
      for (let left = chartArea.left + MARGIN; left + width <= chartArea.right; left += STEP) {
        for (let middle = chartArea.top + HEIGHT / 2; middle + HEIGHT / 2 <= chartArea.bottom; middle += STEP) {
          const area = box(left, middle, width);
          const away = gap(area, point);
          const cost = away + distance({ x: left + width / 2, y: middle }, point) / 20;
          if (cost >= best.cost) {
            continue;
          }
          const leader = away > NEAR || own.some((other) => other !== point && gap(area, other) < away + MARGIN) ? [point, nearest(area, point)] : undefined;
          const blocked = lines.some((line) => crosses(line, area))
            || points.some((each) => gap(area, each) < each.options.radius + MARGIN)
            || placed.some((other) => overlap(other.box, area) || (leader && crosses(leader, other.box)) || (other.leader && crosses(other.leader, area)));
          if (!blocked) {
            best = { text, box: area, leader, cost };
          }
        }
      }
      if (best.box) {
        placed.push(best);
      }
    });
    return placed;
  }

  return { box, besidePoints };
})();
