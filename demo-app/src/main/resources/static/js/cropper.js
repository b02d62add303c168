// Turns the square that the user picks in a photo into what the model was trained on.

import { $, SIDE } from './page.js';

const PREVIEW = 400;

/** A photo is a cut-out if this share of it is transparent. Rounded corners are less. */
const CUT_OUT = 0.05;

/** The least grey of a cut-out item, so that no part of it vanishes. */
const FAINTEST = 64;

/** Shows the photo, and reports the square's pixels whenever the user has moved it. */
export function crop(photo, report) {
	const canvas = $('photo');
	const scale = PREVIEW / Math.max(photo.width, photo.height);
	Object.assign(canvas, { width: Math.max(1, photo.width * scale), height: Math.max(1, photo.height * scale) });
	[$('crop-size').value, $('crop-x').value, $('crop-y').value, $('crop-mirror').checked] = [1, 0.5, 0.5, false];
	$('cropper').hidden = false;

	const backdrop = backdropOf(photo);
	const preview = () => drawPreview(photo, scale, backdrop);
	const score = () => report(pixelsOf(photo, backdrop));
	$('crop-controls').oninput = preview;
	$('crop-controls').onchange = score;
	canvas.onpointerdown = canvas.onpointermove = event => {
		if (event.buttons) {
			canvas.setPointerCapture(event.pointerId);
			const { side } = square(photo);
			const zoom = photo.width / canvas.clientWidth;
			$('crop-x').value = (event.offsetX * zoom - side / 2) / Math.max(1, photo.width - side);
			$('crop-y').value = (event.offsetY * zoom - side / 2) / Math.max(1, photo.height - side);
			preview();
		}
	};
	canvas.onpointerup = score;
	preview();
	score();
}

/** At its largest the square holds the whole photo, and reaches past its shorter sides. */
function square(photo) {
	const side = $('crop-size').value * Math.max(photo.width, photo.height);
	return { side, x: $('crop-x').value * (photo.width - side), y: $('crop-y').value * (photo.height - side) };
}

function drawPreview(photo, scale, backdrop) {
	const { side, x, y } = square(photo);
	const context = $('photo').getContext('2d');
	Object.assign(context, { fillStyle: backdrop === 0 ? 'black' : 'white', strokeStyle: '#2563eb', lineWidth: 8 });
	context.fillRect(0, 0, PREVIEW, PREVIEW);
	context.drawImage(photo, 0, 0, photo.width * scale, photo.height * scale);
	context.strokeRect(x * scale, y * scale, side * scale, side * scale);
}

/** For a cut-out, returns the grey that its item stands out from: black or white. */
function backdropOf(photo) {
	const pixels = shrink(context => context.drawImage(photo, 0, 0, SIDE, SIDE));
	const covered = pixels.reduce((sum, { alpha }) => sum + alpha, 0);
	const lightness = pixels.reduce((sum, { grey, alpha }) => sum + grey * alpha, 0) / covered;
	return covered > (1 - CUT_OUT) * pixels.length ? undefined : lightness > 127 ? 0 : 255;
}

/** The background becomes black, and what differs most from it becomes white. */
function pixelsOf(photo, backdrop) {
	const { side, x, y } = square(photo);
	const zoom = SIDE / side;
	const pixels = shrink(context => {
		if ($('crop-mirror').checked) {
			context.setTransform(-1, 0, 0, 1, SIDE, 0);
		}
		context.drawImage(photo, -x * zoom, -y * zoom, photo.width * zoom, photo.height * zoom);
	});
	const [background, faintest] = backdrop === undefined ? [borderOf(pixels), 0] : [backdrop, FAINTEST];
	const distances = pixels.map(({ grey, alpha }) => alpha * (faintest + Math.abs(grey - background)));
	const furthest = Math.max(1, ...distances);
	return distances.map(distance => distance / furthest);
}

/** Returns the grey that most of the photo's border has. */
function borderOf(pixels) {
	const isInside = i => pixels[i]?.alpha > 0.5;
	const isOnBorder = i => i % SIDE === 0 || i % SIDE === SIDE - 1 || ![i - 1, i + 1, i - SIDE, i + SIDE].every(isInside);
	const border = pixels.filter((_, i) => isInside(i) && isOnBorder(i)).map(({ grey }) => grey).sort((a, b) => a - b);
	return border[border.length >> 1] ?? 0;
}

/** Paints a picture of the model's size. Each pixel has a grey up to 255, and an alpha up to 1. */
function shrink(paint) {
	const context = Object.assign(new OffscreenCanvas(SIDE, SIDE).getContext('2d'), { imageSmoothingQuality: 'high' });
	paint(context);
	const rgba = context.getImageData(0, 0, SIDE, SIDE).data;
	return Array.from({ length: SIDE * SIDE },
		(_, i) => ({ grey: 0.299 * rgba[4 * i] + 0.587 * rgba[4 * i + 1] + 0.114 * rgba[4 * i + 2], alpha: rgba[4 * i + 3] / 255 }));
}
