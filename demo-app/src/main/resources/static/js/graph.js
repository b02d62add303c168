// Shows the actuator's drawing of a graph at a readable size, with zoom, pan and a way back.

import { $, ACTUATOR, json, request, setEnabled } from './page.js';

const ZOOM_STEP = 1.3;
const frame = $('graph');

// The drawing brings its own styles, which must not reach the page.
const root = frame.attachShadow({ mode: 'open' });

/** The scopes that have been opened, the innermost last. */
let scopes = [];
let zoom = 1;
let requests = 0;

export async function load() {
	const { models, functions } = await json(ACTUATOR);
	const names = [...models.map(model => `models/${model.name}`), ...functions.filter(one => one.traces.length).map(one => `functions/${one.name}`)];
	const chosen = $('graphs').value;
	$('graphs').replaceChildren(...names.map(name => new Option(name, name, false, name === chosen)));
	await open([]);
}

async function open(path) {
	const own = ++requests;
	// The old drawing stays until the new one arrives, but its links no longer lead anywhere.
	frame.ariaBusy = 'true';
	$('graph-place').textContent = 'Drawing…';
	const query = new URLSearchParams({ format: 'svg', scope: path.at(-1) ?? '' });
	const drawing = await request(`${ACTUATOR}/${$('graphs').value}/graph?${query}`).then(reply => reply.text(), failure => failure);
	if (own !== requests) {
		return;
	}
	frame.ariaBusy = 'false';
	if (drawing instanceof Error) {
		root.replaceChildren();
		$('graph-place').textContent = `The drawing failed: ${drawing.message}`;
		return;
	}
	scopes = path;
	setEnabled('back', scopes.length > 0);
	$('graph-place').textContent = scopes.length ? `Inside ${scopes.at(-1)}` : 'The whole graph';
	const svg = new DOMParser().parseFromString(drawing, 'image/svg+xml').documentElement;
	Object.assign(svg.style, { display: 'block', margin: 'auto' });
	root.replaceChildren(svg);
	setZoom(1);
	centreOnTopBox();
}

function centreOnTopBox() {
	frame.scrollTo(0, 0);
	const [top] = [...root.querySelectorAll('rect')].map(box => box.getBoundingClientRect()).sort((a, b) => a.y - b.y);
	frame.scrollLeft = top ? top.x + top.width / 2 - frame.getBoundingClientRect().x - frame.clientWidth / 2 : 0;
}

/** Keeps what is in the middle of the frame there. */
function setZoom(wanted) {
	const svg = root.firstChild;
	if (!svg) {
		return;
	}
	const [x, y] = [(frame.scrollLeft + frame.clientWidth / 2) / frame.scrollWidth, (frame.scrollTop + frame.clientHeight / 2) / frame.scrollHeight];
	zoom = Math.min(4, Math.max(0.05, wanted));
	svg.setAttribute('width', svg.viewBox.baseVal.width * zoom);
	svg.setAttribute('height', svg.viewBox.baseVal.height * zoom);
	frame.scrollTo(x * frame.scrollWidth - frame.clientWidth / 2, y * frame.scrollHeight - frame.clientHeight / 2);
}

$('graphs').onchange = () => open([]);
$('back').onclick = () => scopes.length && open(scopes.slice(0, -1));
$('zoom-in').onclick = () => setZoom(zoom * ZOOM_STEP);
$('zoom-out').onclick = () => setZoom(zoom / ZOOM_STEP);
$('fit').onclick = () => {
	const { width, height } = root.firstChild?.viewBox.baseVal ?? {};
	setZoom(Math.min(1, frame.clientWidth / width, frame.clientHeight / height));
};

root.addEventListener('click', event => {
	const link = event.target.closest('a');
	if (link) {
		event.preventDefault();
	}
	if (link && frame.ariaBusy !== 'true') {
		frame.focus({ preventScroll: true });
		open([...scopes, new URLSearchParams(link.getAttribute('href')).get('scope')]);
	}
});

// A finger scrolls the frame by itself.
frame.onpointermove = event => event.buttons && event.pointerType === 'mouse' && frame.scrollBy(-event.movementX, -event.movementY);
