// Keeps the panels up to date. All state is the application's, so every tab and every reload shows the same.

import { $, MODEL, json, post, request } from './page.js';
import * as drift from './drift.js';
import * as explanation from './explanation.js';
import * as graph from './graph.js';
import * as meters from './meters.js';
import * as pictures from './pictures.js';
import * as rollout from './rollout.js';
import * as stream from './stream.js';
import * as training from './training.js';

const POLL_MILLIS = 500;

/** The run of the application, and the live version, that the page is showing. */
let shown = {};

async function refresh() {
	const [state, { versions }, trial, drifts] = await Promise.all(['state', MODEL, `${MODEL}/rollout`, `${MODEL}/drift`].map(url => json(url)));
	// The repository lists a version only some time after it has been exported.
	const newest = versions.find(one => one.version === state.training.newestVersion) ?? { version: state.training.newestVersion };
	stream.show(state.stream);
	training.show(state.training, newest.version > trial.live && newest.state !== 'REFUSED');
	rollout.show(trial, newest, state);
	drift.show(drifts.functions.find(one => one.version === trial.live), state.stream);
	if (shown.run !== state.run) {
		await graph.load();
		await explanation.load();
	}
	if (shown.run !== state.run || shown.version !== trial.live) {
		await pictures.load();
	}
	shown = { run: state.run, version: trial.live };
	await meters.refresh(trial.live);
}

function setConnected(connected) {
	$('notice').hidden = connected;
	$('notice').textContent = connected ? '' : 'The application does not answer. This page goes on by itself once it is running again.';
	document.querySelector('main').inert = !connected;
	if (!connected) {
		shown = {};
		pictures.clear();
	}
}

/** Each round waits for the last, so replies never arrive out of order. */
async function keepRefreshing() {
	await refresh().then(() => setConnected(true), () => setConnected(false));
	setTimeout(keepRefreshing, POLL_MILLIS);
}

// A button that names a route posts to it. The next round shows what came of that.
for (const button of document.querySelectorAll('button[data-post]')) {
	button.onclick = () => button.ariaDisabled !== 'true' && post(button.dataset.post, button);
}

for (const details of document.querySelectorAll('details[data-code]')) {
	details.ontoggle = async () => {
		const source = await request(`code/${details.dataset.code}`).then(reply => reply.text(), failure => failure.message);
		details.querySelector('pre').textContent = source.replace(/^(package|import) .*\n+/gm, '');
	};
}

keepRefreshing();
