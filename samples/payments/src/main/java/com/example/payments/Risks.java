package com.example.payments;

import java.math.BigDecimal;
import java.util.UUID;

import io.tensorflux.reactive.TfClient;
import io.tensorflux.reactive.TfIgnoreUnknownFields;

@TfClient("payment_risk")
@TfIgnoreUnknownFields
interface Risks {

	Risk score(Payment payment);

	record Risk(UUID id, BigDecimal probability, boolean flagged) {
	}

}
