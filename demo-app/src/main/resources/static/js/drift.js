// Shows how far the stream has drifted, and lets the user fog it.

import { $, element, fill, post } from './page.js';

const FEATURES = { 'pixels.mean': 'Brightness (pixels.mean)', 'pixels.spread': 'Contrast (pixels.spread)', 'output_0.top': 'Highest class' };
const LARGE = 0.25;

/** Whether the slider is ahead of the application, and so must be left alone. */
let moving = false;

export function show(drift, stream) {
	const scores = Object.entries(FEATURES)
		.map(([feature, name]) => [name, Object.entries(drift?.features ?? {}).find(([key]) => key.endsWith(feature))?.[1].psi])
		.filter(([, psi]) => Number.isFinite(psi));
	if (!moving) {
		$('fog').value = stream.fog;
	}
	const drifted = scores.some(([, psi]) => psi > LARGE);
	$('drift-note').className = drifted ? 'wrong' : '';
	$('drift-note').textContent = (!scores.length ? 'The live version has not seen 500 pictures yet.' : drifted ? 'The stream has drifted.' : 'There is no large drift.')
		+ (stream.running ? '' : ' Start the stream to replace the pictures that are compared.');
	fill('drift', scores.map(([name, psi]) => [name, element('progress', { value: psi, ariaLabel: name }), psi.toFixed(2)]));
}

$('fog').oninput = () => moving = true;
$('fog').onchange = () => post(`stream/fog?amount=${$('fog').value}`, $('fog')).finally(() => moving = false);
