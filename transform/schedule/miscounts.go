package schedule

// miscounts limits the inputs in a batch, for an API whose replies often have the wrong
// number of results. Such a reply is paid for, and all of its inputs must be bought again.
type miscounts struct {
	// most is the limit; 0 if there is none.
	most int
	// right and wrong count the batches since it was set.
	right, wrong int
}

func (m *miscounts) limit(size int) int { return lower(m.most, size) }

// note learns from the reply to a batch. One bad input among many good batches changes nothing.
func (m *miscounts) note(size int, wrong bool) {
	const rightPerWrong = 8
	if size == 1 || size > m.limit(size) {
		return
	}
	if !wrong {
		m.right++
		return
	}
	m.wrong++
	if m.wrong > 1 && m.right < rightPerWrong*m.wrong {
		*m = miscounts{most: size / 2}
	}
}
