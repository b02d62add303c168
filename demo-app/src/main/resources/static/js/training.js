// Shows a training's progress, and charts its loss.

import { $, setEnabled } from './page.js';

const PLOT = { left: 48, right: 325, top: 10, bottom: 120 };

/** A version is arriving from its export until its verdict. */
export function show({ running, steps, losses, outcome }, arriving) {
	const busy = running || arriving;
	setEnabled('train-bad', !busy);
	setEnabled('train-good', !busy);
	$('progress').textContent = running ? `Training: step ${losses.at(-1)?.step ?? 0} of ${steps}.` : outcome ?? 'Nothing has been trained yet.';
	chart(losses, steps);
}

function chart(losses, steps) {
	const highest = Math.ceil(Math.max(0.5, ...losses.map(point => point.loss)) * 2) / 2;
	const x = step => PLOT.left + (PLOT.right - PLOT.left) * step / steps;
	const y = loss => PLOT.bottom - (PLOT.bottom - PLOT.top) * loss / highest;
	const ticks = [0, 0.5, 1];
	$('loss').replaceChildren(
		...ticks.map(share => svg('line', { x1: PLOT.left, x2: PLOT.right, y1: y(share * highest), y2: y(share * highest) })),
		...ticks.map(share => svg('text', { x: PLOT.left - 5, y: y(share * highest) + 4, 'text-anchor': 'end' }, share * highest)),
		...ticks.map(share => svg('text', { x: x(share * steps), y: PLOT.bottom + 16, 'text-anchor': 'middle' }, share * steps)),
		svg('text', { x: x(steps / 2), y: PLOT.bottom + 34, 'text-anchor': 'middle' }, 'Training step'),
		svg('text', { transform: `translate(10 ${y(highest / 2)}) rotate(-90)`, 'text-anchor': 'middle' }, 'Loss'),
		svg('polyline', { points: losses.map(({ step, loss }) => `${x(step)},${y(loss)}`).join(' ') }));
}

function svg(tag, attributes, text = '') {
	const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
	Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
	made.textContent = text;
	return made;
}
