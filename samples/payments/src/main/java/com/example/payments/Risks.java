package com.example.payments;

import java.math.BigDecimal;
import java.util.UUID;

import io.tensorflux.reactive.TfClient;

@TfClient(value = "payment_risk", ignoreUnknownFields = true)
interface Risks {

	Risk score(Payment payment);

	record Risk(UUID id, BigDecimal probability, boolean flagged) {
	}

}
