package schedule

import "math"

// allowance limits the inputs in a batch, for an API that counts each against
// its rate limit and so answers 429 to a large batch however long one waits.
//
// A 429 does not say which kind it is. So the first half of the retries only
// wait, the second half also shrink the batch, and after success it grows again.
type allowance struct {
	// most is the limit; 0 if there is none.
	most int
	// answeredCount and answeredBytes are those of the largest batches that got through.
	answeredCount, answeredBytes int
	// The limit doubles after hold successes, and hold grows each time that the limit must fall.
	hold, successes int
	falling         bool
}

func (a *allowance) limit(batchSize int) int {
	if a.most == 0 {
		return batchSize
	}
	return min(a.most, batchSize)
}

// refused notes the numberth refusal in a row. It shrinks by equal ratios, so
// that the last retry is no larger than a batch that has got through, or is one input.
func (a *allowance) refused(batch []*Question, number, retries int) {
	count := len(batch)
	countByBytes := count * a.answeredBytes / max(loadOf(batch).Bytes, 1)
	safe := max(1, min(a.answeredCount, countByBytes))
	if count <= safe || 2*number <= retries {
		return
	}
	triesLeft := float64(retries - number + 1)
	ratio := math.Pow(float64(count)/float64(safe), (triesLeft-1)/triesLeft)
	a.most = min(int(float64(safe)*ratio), count-1)
	a.successes = 0
	if !a.falling {
		a.hold = max(1, 4*a.hold)
	}
	a.falling = true
}

func (a *allowance) answered(batch []*Question) {
	a.answeredCount = max(a.answeredCount, len(batch))
	a.answeredBytes = max(a.answeredBytes, loadOf(batch).Bytes)
	a.falling = false
	a.successes++
	if a.successes >= a.hold {
		a.most = min(2*a.most, math.MaxInt32)
		a.successes = 0
	}
}
