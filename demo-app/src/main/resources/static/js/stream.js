// Shows the stream's latest pictures and its tallies.

import { $, draw, element, fill, mark, percent, setEnabled } from './page.js';

export function show({ running, tallies, latest }) {
	setEnabled('start', !running);
	setEnabled('stop', running);
	$('live').replaceChildren(...latest.map(({ pixels, label, guess }) => element('figure', {}, draw(pixels), element('figcaption', {}, mark(guess, label)))));
	const total = tallies.reduce((sum, tally) => sum + tally.scored, 0);
	$('total').textContent = `The stream is ${running ? 'running' : 'stopped'}, and has scored ${total.toLocaleString('en')} pictures.`;
	fill('tallies', tallies.map(({ version, fog, scored, right }) => [`Version ${version}`, fog ? `${Math.round(100 * fog)}%` : 'None', scored.toLocaleString('en'), percent(right / scored)]));
}
