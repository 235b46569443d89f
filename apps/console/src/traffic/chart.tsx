import 'uplot/dist/uPlot.min.css';
import { useElementSize } from '@mantine/hooks';
import { type ReactNode, useEffect, useEffectEvent, useRef } from 'react';
import Plot from 'uplot';

export interface Line {
  label: string;
  color: string;
  /** Null where there is nothing to measure. */
  values: (number | null)[];
  look?: 'bars' | 'dashed';
}

interface Props {
  label: string;
  /** In seconds. */
  times: number[];
  lines: Line[];
  format: (value: number) => string;
}

const HEIGHT = 160;
const DAY_SECONDS = 86_400;
const AXIS = {
  stroke: '#7b8497',
  font: '11px Inter, system-ui, sans-serif',
  ticks: { show: false },
  grid: { stroke: '#7b849722', width: 1 },
};

export function Chart(props: Props): ReactNode {
  const { label, times, lines } = props;
  const { ref: frame, width } = useElementSize<HTMLDivElement>();
  const canvas = useRef<HTMLDivElement>(null);
  const draw = useEffectEvent(
    () => new Plot(optionsOf(props, width), [times, ...lines.map(({ values }) => values)], canvas.current!),
  );
  const content = JSON.stringify([times, lines]);
  useEffect(() => {
    const plot = draw();
    return () => plot.destroy();
  }, [content, width]);
  return (
    <div ref={frame} className="chart" role="img" aria-label={label}>
      <div ref={canvas} />
    </div>
  );
}

function optionsOf({ times, lines, format }: Props, width: number): Plot.Options {
  const isDays = times.at(-1)! - times[0]! > 2 * DAY_SECONDS;
  const momentOf = (seconds: number): string =>
    new Date(seconds * 1000).toLocaleString([], {
      weekday: isDays ? 'short' : undefined,
      hour: '2-digit',
      minute: '2-digit',
      hour12: false,
    });
  return {
    width,
    height: HEIGHT,
    padding: [8, 16, 0, 0],
    cursor: { y: false, drag: { x: false } },
    scales: { y: { range: (_plot, _least, most) => [0, Math.max(most * 1.1, 4)] } },
    axes: [
      { ...AXIS, grid: { show: false }, size: 24, space: 80, values: (_plot, ticks) => ticks.map(momentOf) },
      { ...AXIS, size: 56, values: (_plot, ticks) => ticks.map(format) },
    ],
    series: [
      { label: 'Time', value: (_plot, seconds) => (seconds ? momentOf(seconds) : '') },
      ...lines.map(({ label, color, look }): Plot.Series => ({
        label,
        stroke: color,
        width: 2,
        value: (_plot, value) => (value === null ? '' : format(value)),
        points: { show: look === undefined, size: 4, fill: color },
        ...(look === 'bars' && { paths: Plot.paths.bars!({ size: [0.7, 24] }), fill: color, width: 0 }),
        ...(look === 'dashed' && { dash: [6, 4], width: 1 }),
      })),
    ],
  };
}
