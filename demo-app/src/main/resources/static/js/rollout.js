// Shows the candidate beside the live version, the evidence so far, and each verdict.

import { $, element, fill, percent } from './page.js';

const STEPS = { SHADOWING: 'began to run in shadow', CANARY: 'became a canary', PROMOTED: 'was promoted', REJECTED: 'was rejected', ROLLED_BACK: 'was rolled back' };
const COLOURS = { PROMOTED: 'right', REJECTED: 'wrong', ROLLED_BACK: 'wrong' };
const FIGURES = { topClassChange: 'Pictures in another class', disagreement: 'A score that moved by more than 0.3', errorRate: 'Errors' };

export function show(trial, newest, { rollouts: steps, stream, training }) {
	const { live, candidate, evidence } = trial;
	$('live-version').textContent = `Live: version ${live} answers every call.`;
	$('candidate').textContent = candidate === undefined ? whatComesNext(newest, trial, training)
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

function whatComesNext({ version, state, admission }, { live, evidence }, training) {
	if (training.running) {
		return 'The next candidate is being trained.';
	}
	if (version <= live || version === evidence?.version) {
		return 'No candidate. Train one in panel 3.';
	}
	return state === 'REFUSED' ? `Version ${version} was refused: ${admission}` : `Version ${version} is loading.`;
}

function item({ version, step, reason }) {
	return element('li', {}, element('strong', { className: COLOURS[step] ?? '' }, `Version ${version} ${STEPS[step]}.`),
		step in COLOURS ? ` ${reason[0].toUpperCase()}${reason.slice(1)}` : '');
}
