// Shows how far the stream has drifted, and lets the user fog it.

import { $, element, fill, request } from './page.js';

const FEATURES = { 'pixels.mean': 'Brightness of the pictures', 'pixels.spread': 'Contrast of the pictures', 'output_0.top': 'Classes answered' };
const LARGE = 0.25;

/** Whether the slider is ahead of the application, and so must be left alone. */
let moving = false;

export function show(drift, stream) {
	const scores = Object.entries(FEATURES)
		.map(([feature, name]) => [name, Object.entries(drift?.features ?? {}).find(([key]) => key.endsWith(feature))?.[1].psi])
		.filter(([, psi]) => Number.isFinite(psi));
	$('fog').disabled = !scores.length && !stream.fog;
	if (!moving) {
		$('fog').value = stream.fog;
	}
	const drifted = scores.some(([, psi]) => psi > LARGE);
	$('drift-note').className = drifted ? 'wrong' : '';
	$('drift-note').textContent = (!scores.length ? 'The live version is still seeing its first pictures.' : drifted ? 'The stream has drifted.' : 'There is no large drift.')
		+ (stream.running ? '' : ' The scores move only while the stream runs.');
	fill('drift', scores.map(([name, psi]) => [name, element('progress', { value: psi, ariaLabel: name }), psi.toFixed(2)]));
}

$('fog').oninput = () => moving = true;
$('fog').onchange = () => request(`stream/fog?amount=${$('fog').value}`, { method: 'POST' }).catch(console.warn).finally(() => moving = false);
