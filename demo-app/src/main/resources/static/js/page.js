// What all panels share.

export const CLASSES = ['T-shirt', 'Trouser', 'Pullover', 'Dress', 'Coat', 'Sandal', 'Shirt', 'Sneaker', 'Bag', 'Ankle boot'];
export const SIDE = 28;
export const ACTUATOR = 'actuator/tensorflow';
export const MODEL = `${ACTUATOR}/models/fashion_mlp`;

export const $ = id => document.getElementById(id);
export const percent = share => `${(100 * share).toFixed(1)}%`;

export function element(tag, properties, ...children) {
	const made = Object.assign(document.createElement(tag), properties);
	made.append(...children);
	return made;
}

export function fill(table, rows) {
	$(table).replaceChildren(...rows.map(cells => element('tr', {}, ...cells.map(cell => element('td', {}, cell)))));
}

/** Unlike the disabled attribute, this lets a button keep the keyboard's focus. */
export function setEnabled(button, enabled) {
	$(button).ariaDisabled = String(!enabled);
}

export async function request(url, options) {
	const reply = await fetch(url, { signal: AbortSignal.timeout(10_000), ...options }).catch(() => {
		throw new Error('The application did not answer.');
	});
	if (!reply.ok) {
		const body = await reply.json().catch(() => ({}));
		throw new Error(body.message || body.error || `The application answered with status ${reply.status}.`);
	}
	return reply;
}

export const json = async (url, options) => (await request(url, options)).json();

/** Posts for a control. A failure shows in the control's panel until the next try. */
export async function post(url, control) {
	const problem = control.closest('section').querySelector('.problem');
	problem.textContent = '';
	await request(url, { method: 'POST' }).catch(failure => problem.textContent = `That failed: ${failure.message}`);
}

/** Draws pixels that run from 0 to 1. */
export function draw(pixels, canvas = element('canvas', { width: SIDE, height: SIDE })) {
	const rgba = new Uint8ClampedArray(pixels.flatMap(grey => [255 * grey, 255 * grey, 255 * grey, 255]));
	canvas.getContext('2d').putImageData(new ImageData(rgba, SIDE), 0, 0);
	return canvas;
}

/** Returns the caption of a guess. A wrong one has the true class in brackets. */
export function mark(guess, label) {
	return guess === label
		? element('span', { className: 'right' }, `✓ ${CLASSES[guess]}`)
		: element('span', { className: 'wrong' }, `✗ ${CLASSES[guess]}`, element('br'), `(${CLASSES[label]})`);
}
