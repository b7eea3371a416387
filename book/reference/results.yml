# The rows of results.md. Each entry of `claims` is the start of one or more labels in the
# notebook named by `in`. The build and a test fail if it matches none.

"Xi & Bloem-Reddy: main text":
  - result: Section 1.1
    says: "Factor analysis leaves a rotation, and no scale."
    how: exactly and by training
    in: factor-analysis-and-ica
    claims: ["Rotated loadings", "Control: do doubled", "Factor analysis, after", "Control, after order"]
  - result: Figure 1
    says: "Equivalent codes lie on orbits."
    how: exactly
    in: 01-generator-transforms
    claims: ["A code's length", "Control: its first"]
  - result: Lemma 2.1
    says: "Two models share a law exactly when their transform carries prior to prior."
    how: exactly and by simulation
    in: 01-generator-transforms
    claims: ["Equivalent rivals", "Control, the other", "Control: the other", "The generator transform", "Control: another map", "Unequal"]
    note: true
  - result: Theorem 2.2
    says: "The indeterminacies are those that both generators and priors allow."
    how: exactly
    in: 01-generator-transforms
    claims: ["Classes in which", "Control: is it always", "Maps left"]
    note: true
  - result: Proposition 3.1
    says: "A task is identifiable if no indeterminacy changes it."
    how: exactly
    in: task-identifiability
    claims: ["A fixed intervention", "A latent shift", "Spearman", "Control", "Interpolation"]
    note: true
  - result: Corollary 4.1
    says: "Each environment can only remove indeterminacies."
    how: exactly
    in: 02-minimal-environments
    claims: ["One environment: a rotated", "Control: does it survive", "Two environments: a mirrored", "Three in general"]
  - result: Corollary 4.2
    says: "One identifiable view pins the others."
    how: exactly and by training
    in: multiple-views
    claims: ["One view pinned", "Paired views", "Control"]
    note: true
  - result: Proposition 4.3
    says: "Learned priors leave an affine map, which they predict."
    how: by training
    in: learned-priors
    claims: ["After the predicted", "L and d", "Control"]
    note: true
  - result: Figure 2
    says: "Indeterminacies move points at right angles to the differences of the parameters."
    how: by training
    in: too-few-directions
    claims: ["Along the line", "Control, across the line"]
  - result: Proposition 4.4
    says: "Frozen priors pin the directions in which they differ."
    how: exactly and by training
    in: too-few-directions
    claims: ["The mirror moves", "Control: does swapping", "Along the", "Variances alone"]
    note: true
  - result: Theorem 4.5
    says: "Enough frozen priors give strong identifiability."
    how: by training
    in: 03-frozen-prior-ivae
    claims: ["Frozen priors", "Two labs", "Control"]
    note: true
  - result: Section 4.4
    says: "Priors may be learned, frozen, published and used as anchors."
    how: by training
    in: publishing-priors
    claims: ["With published", "With three anchors", "Control"]
  - result: Theorem 5.1
    says: "Increasing triangular generators are strongly identifiable."
    how: exactly and by training
    in: 04-triangular-flows
    claims: ["Independent spline", "Their worst", "Increasing triangular", "Spline and neural", "Logistic prior", "Control, reversed"]
    note: true
  - result: Proposition 5.2
    says: "With a learned product prior, they leave a map of each axis."
    how: by training
    in: 04-triangular-flows
    claims: ["Learned priors", "After a map", "Control: the same against"]
  - result: Section 5.2
    says: "The triangular map is a limit of optimal maps."
    how: exactly and by training
    in: optimal-transport
    claims: ["Its limit", "Control: is it triangular", "The distance to the triangular", "At ε"]
  - result: Theorem 5.3
    says: "Transforms that are optimal from the prior are the identity."
    how: by simulation
    in: optimal-transport
    claims: ["The optimal self-transport", "Squared distance", "Control, a cost"]
    note: true

"Xi & Bloem-Reddy: appendices":
  - result: Lemma A.1
    says: "The indeterminacies at a model lead to its equivalents."
    how: exactly
    in: 01-generator-transforms
    claims: ["The equivalent generators", "Control: does every map"]
    note: true
  - result: Proposition A.2
    says: "An equivalence class is an orbit."
    how: exactly
    in: 01-generator-transforms
    claims: ["The equivalent generators", "Control: does every map"]
    note: true
  - result: Appendix B
    says: "One coin flip hides the law of its bias; a Poisson count does not hide its rate's."
    how: exactly and by simulation
    in: discrete-observations
    claims: ["One flip", "Four Poisson", "Poisson mixtures", "Control"]
    note: true
  - result: Theorem C.1
    says: "Radon–Nikodym: absolutely continuous measures have densities."
    how: "not run: measure-theoretic background"
  - result: Lemma C.2
    says: "Equivalent measures have positive densities."
    how: "not run: measure-theoretic background"
  - result: Proposition C.3
    says: "Maps that agree almost everywhere give one law."
    how: "not run: measure-theoretic background"
  - result: Lemma C.4
    says: "One-to-one Borel maps send Borel sets to Borel sets."
    how: "not run: measure-theoretic background"
  - result: Lemma C.5
    says: "A Borel bijection has a Borel inverse."
    how: "not run: measure-theoretic background"
  - result: Lemma D.1
    says: "A generator transform is a Borel automorphism."
    how: "not run: measure-theoretic background"
  - result: Lemma D.2
    says: "All generators induce one σ-algebra."
    how: "not run: measure-theoretic background"
  - result: Lemma D.3
    says: "That σ-algebra holds only Borel sets."
    how: "not run: measure-theoretic background"
  - result: Lemma D.4
    says: "Change of variables, with a factor that depends only on the map."
    how: exactly
    in: 01-generator-transforms
    claims: ["Halving carries", "Equivalent rivals: both", "Control, the other"]
  - result: Corollary D.5
    says: "Ratios of densities are kept."
    how: exactly
    in: training-ablation
    claims: ["The true codes give", "Control: the raw data"]
  - result: Proposition D.6
    says: "The iVAE is identifiable up to an affine map."
    how: by training
    in: 03-frozen-prior-ivae
    claims: ["Learned priors, after", "Control, learned"]
    note: true
  - result: Lemma D.7
    says: "Two frozen priors pin one direction."
    how: exactly
    in: too-few-directions
    claims: ["The mirror moves", "Control: does swapping"]
  - result: Proposition D.8
    says: "Only the identity keeps enough priors."
    how: exactly
    in: notes-on-the-statements
    claims: ["Repaired: with spanning", "Yet a mirror"]
    note: true
  - result: Proposition D.9
    says: "Gaussian means pin the axes that they span."
    how: by training
    in: too-few-directions
    claims: ["Along the plane", "Control, across the plane"]
    note: true
  - result: Figure 3
    says: "Means in a plane leave the axis across it."
    how: by training
    in: too-few-directions
    claims: ["Along the plane", "Control, across the plane"]
  - result: Proposition D.10
    says: "An indeterminacy turns one fit's mechanism into the other's."
    how: exactly and by simulation
    in: equivariant-mechanisms
    claims: ["Move then recode", "A turns one", "A known mechanism", "Control"]
    note: true
  - result: Appendix E
    says: "Triangular maps are closed under inverse and composition."
    how: exactly
    in: 04-triangular-flows
    claims: ["The transform is triangular", "Control: is it so"]
    note: true
  - result: Appendix F.1
    says: "In the plane, three environments are needed and enough."
    how: exactly and by training
    in: 02-minimal-environments
    claims: ["One environment", "Two environments", "Three", "Equation 95", "Control"]
    note: true
  - result: Theorem F.1
    says: "Linear ICA leaves only order and scale."
    how: by training
    in: factor-analysis-and-ica
    claims: ["ICA, after order", "Control, with no", "Control, ICA on"]
    note: true
  - result: Lemma F.2
    says: "Darmois: mixing non-Gaussian sources breaks independence."
    how: exactly
    in: factor-analysis-and-ica
    claims: ["Uniform sources", "Gaussian sources"]

"Cole":
  - result: Example 1
    says: "Full rank, and two solutions that differ in a sign."
    how: exactly
    in: 05-global-versus-local
    claims: ["Example 1", "b = 2", "At b = 0", "Control: do a"]
    note: true
  - result: Example 2
    says: "Full rank, and two poles that can swap."
    how: exactly and by simulation
    in: 05-global-versus-local
    claims: ["Example 2", "The derivative matrix", "They are", "The two peaks", "Control: midway"]
    note: true
  - result: Section 2
    says: "A deficient rank means redundant parameters."
    how: exactly
    in: check-your-own-model
    claims: ["The parameters that are lost", "Their product", "Control, with one capture"]
  - result: Section 1
    says: "In a natural exponential family, local means global."
    how: exactly
    in: 05-global-versus-local
    claims: ["A normal mean", "Three categories", "Control: a normal"]
    note: true
