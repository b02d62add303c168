// Shows how far the stream has drifted, and lets the user fog it.

import { $, element, fill, post } from './page.js';

const FEATURES = { 'pixels.mean': 'Brightness (pixels.mean)', 'pixels.spread': 'Contrast (pixels.spread)', 'output_0.top': 'Highest class' };
const LARGE = 0.25;
const WINDOW = 500;

/** How many pictures the stream has scored, and how many it had when the user last scored one. */
let streamed = 0;
let streamedAtClick = -WINDOW;

/** Whether the slider is ahead of the application, and so must be left alone. */
let moving = false;

/** The user's own pictures count as the model's traffic, but say nothing about the stream. */
export function noteClick() {
	streamedAtClick = streamed;
}

function verdict(scores) {
	if (!scores.length) {
		return [`The live version has not seen ${WINDOW} pictures yet.`];
	}
	if (scores.every(([, psi]) => psi <= LARGE)) {
		return ['There is no large drift.'];
	}
	return streamed - streamedAtClick < WINDOW ? ['Your pictures from panel 1 are still among those compared.'] : ['The stream has drifted.', 'wrong'];
}

export function show(drift, stream) {
	streamed = stream.tallies.reduce((sum, tally) => sum + tally.scored, 0);
	// The count starts again when the application does.
	streamedAtClick = Math.min(streamedAtClick, streamed);
	const scores = Object.entries(FEATURES)
		.map(([feature, name]) => [name, Object.entries(drift?.features ?? {}).find(([key]) => key.endsWith(feature))?.[1].psi])
		.filter(([, psi]) => Number.isFinite(psi));
	if (!moving) {
		$('fog').value = stream.fog;
	}
	const [text, look = ''] = verdict(scores);
	$('drift-note').className = look;
	$('drift-note').textContent = text + (stream.running ? '' : ' Start the stream to replace the pictures that are compared.');
	fill('drift', scores.map(([name, psi]) => [name, element('progress', { value: psi, ariaLabel: name }), psi.toFixed(2)]));
}

$('fog').oninput = () => moving = true;
$('fog').onchange = () => post(`stream/fog?amount=${$('fog').value}`, $('fog')).finally(() => moving = false);
