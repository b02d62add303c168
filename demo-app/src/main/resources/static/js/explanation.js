// Explains the answer for a payment, and has the actuator draw that.

import { $, ACTUATOR, json, percent } from './page.js';

const TYPICAL = { amount: 20, channel: 'pos', merchant_code: 5411 };

let requests = 0;

export async function load() {
	const own = ++requests;
	const { amount, channel, merchant } = $('payment').elements;
	$('chosen-amount').textContent = amount.value;
	const payment = { amount: Number(amount.value), channel: channel.value, merchant_code: Number(merchant.value) };
	const body = JSON.stringify({ instances: [payment], baseline: TYPICAL });
	const { explanations, failure } = await json('v1/models/fraud:explain', { method: 'POST', body }).catch(failure => ({ failure }));
	// A slow reply must not replace that of a later choice.
	if (own === requests) {
		$('explanation-problem').textContent = failure?.message ?? '';
		$('waterfall').hidden = !explanations;
		explanations?.forEach(show);
	}
}

function show(explanation) {
	const shares = Object.entries(explanation.attributions).map(([name, share]) => `${name} ${percent(share)}`);
	$('waterfall').alt = `From ${percent(explanation.baseline_value)} to ${percent(explanation.value)}: ${shares.join(', ')}.`;
	$('waterfall').src = `${ACTUATOR}/models/fraud/waterfall?${new URLSearchParams({ explanation: JSON.stringify(explanation) })}`;
}

$('waterfall').onerror = () => $('explanation-problem').textContent = 'The drawing failed.';
$('payment').oninput = load;
