// Shows the candidate beside the live version, the evidence so far, and each verdict.

import { $, element, fill, percent } from './page.js';

const STEPS = { SHADOWING: 'began to run in shadow', CANARY: 'became a canary', PROMOTED: 'was promoted', REJECTED: 'was rejected', ROLLED_BACK: 'was rolled back' };
const COLOURS = { PROMOTED: 'right', REJECTED: 'wrong', ROLLED_BACK: 'wrong' };
const FIGURES = { topClassChange: 'Another class than the live version', disagreement: 'A score that moved by more than 0.3', errorRate: 'Errors' };

export function show({ live, candidate, evidence }, steps, stream) {
	$('live-version').textContent = `Live: version ${live} answers every call.`;
	$('candidate').textContent = candidate === undefined ? 'No candidate. Train one in panel 3.'
		: `Candidate: version ${candidate} is in shadow.${stream.running ? '' : ' Start the stream, or it has nothing to be judged on.'}`;
	$('evidence').hidden = !evidence;
	if (evidence) {
		const rows = Math.min(evidence.rows, evidence.minRows);
		$('compared').textContent = `Version ${evidence.version} beside version ${evidence.against}: ${rows} of ${evidence.minRows} pictures`;
		$('trial').value = rows / evidence.minRows;
		fill('figures', Object.entries(FIGURES).map(([figure, name]) => [name, percent(evidence[figure] ?? 0)]));
	}
	if ($('steps').children.length !== steps.length) {
		$('steps').replaceChildren(...steps.map(item).reverse());
	}
}

function item({ version, step, reason }) {
	return element('li', {}, element('strong', { className: COLOURS[step] ?? '' }, `Version ${version} ${STEPS[step]}.`),
		step in COLOURS ? ` ${reason[0].toUpperCase()}${reason.slice(1)}` : '');
}
