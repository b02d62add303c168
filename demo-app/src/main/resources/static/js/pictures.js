// Scores the sample pictures, and an uploaded photo.

import { $, CLASSES, draw, element, fill, json, mark, percent, request } from './page.js';
import { crop } from './cropper.js';
import { noteClick } from './drift.js';

/** The picture that the user chose last. Its label is undefined for a photo. */
let chosen;

const best = scores => scores.indexOf(Math.max(...scores));

async function predict(pictures) {
	const body = JSON.stringify({ instances: pictures.map(picture => picture.pixels) });
	const reply = await request('v1/models/fashion_mlp:predict', { method: 'POST', body });
	return { ...await reply.json(), version: reply.headers.get('Tensorflux-Model-Version') };
}

async function choose(picture) {
	chosen = picture;
	clear();
	draw(picture.pixels, $('seen'));
	[...$('samples').children].forEach((button, index) => button.ariaPressed = String(index === picture.index));
	if (!picture.pixels.some(Boolean)) {
		$('picture-problem').textContent = 'The square holds nothing but background.';
		return;
	}
	const answer = await predict([picture]).catch(failure => ({ failure }));
	// A slow reply must not replace that of a later choice.
	if (picture === chosen) {
		answer.failure ? $('picture-problem').textContent = answer.failure.message : show(answer, picture);
	}
}

function pick(picture) {
	noteClick();
	return choose(picture);
}

function show({ predictions: [scores], version }, { label }) {
	const right = best(scores) === label;
	$('verdict').className = label === undefined ? '' : right ? 'right' : 'wrong';
	$('verdict').textContent = `Version ${version} says ${CLASSES[best(scores)]}. `
		+ (label === undefined ? '' : `${right ? 'Right' : 'Wrong'}: its true class is ${CLASSES[label]}.`);
	const ranked = scores.map((value, index) => [CLASSES[index], value]).sort((a, b) => b[1] - a[1]);
	fill('scores', ranked.slice(0, 3).map(([name, value]) => [name, element('progress', { value, ariaLabel: name }), percent(value)]));
}

export function clear() {
	['verdict', 'scores', 'picture-problem'].forEach(id => $(id).replaceChildren());
}

/** Scores everything afresh, since another version answers now. */
export async function load() {
	const samples = (await json('images')).map((sample, index) => ({ ...sample, index }));
	const { predictions } = await predict(samples);
	if (!$('samples').children.length) {
		$('samples').append(...samples.map(sample => element('button', { onclick: () => pick({ ...sample }) }, draw(sample.pixels), element('span'))));
	}
	samples.forEach(({ label }, index) => $('samples').children[index].lastChild.replaceWith(mark(best(predictions[index]), label)));
	await choose({ ...chosen ?? samples[0] });
}

$('upload').onchange = async ({ target: { files: [file] } }) => {
	if (!file) {
		return;
	}
	const photo = await createImageBitmap(file).catch(() => null);
	if (photo) {
		crop(photo, pixels => pick({ pixels }));
	}
	else {
		clear();
		$('picture-problem').textContent = `${file.name} is not an image that this browser can read. Try a PNG or a JPEG.`;
	}
};
