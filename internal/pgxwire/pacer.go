package pgxwire

type pacer struct{}

func (p *pacer) wait() {}

func (p *pacer) note(int) {}
